"""Every classical feature. Adding one takes its module, a line here and a test."""

from features.color_histogram import COLOR_HISTOGRAM
from features.color_moments import COLOR_MOMENTS
from features.descriptor import Descriptor
from features.gabor import GABOR
from features.histogram import HISTOGRAM
from features.wavelet import WAVELET

CLASSICAL: tuple[Descriptor, ...] = (
    COLOR_HISTOGRAM,
    COLOR_MOMENTS,
    HISTOGRAM,
    GABOR,
    WAVELET,
)
