"""Every classical feature. Adding one takes its module, a line here and a test."""

from features.color_histogram import COLOR_HISTOGRAM
from features.color_moments import COLOR_MOMENTS
from features.contours import CONTOURS
from features.covariance import COVARIANCE
from features.descriptor import Descriptor
from features.gabor import GABOR
from features.histogram import HISTOGRAM
from features.palette import PALETTE
from features.structure import STRUCTURE
from features.water_filling import WATER_FILLING
from features.wavelet import WAVELET

CLASSICAL: tuple[Descriptor, ...] = (
    COVARIANCE,
    PALETTE,
    COLOR_HISTOGRAM,
    COLOR_MOMENTS,
    HISTOGRAM,
    GABOR,
    WAVELET,
    CONTOURS,
    WATER_FILLING,
    STRUCTURE,
)
