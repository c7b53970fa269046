"""Every built-in feature. Adding one takes its module, a line here and a test."""

from features.color.grey_histogram import HISTOGRAM
from features.color.histogram import COLOR_HISTOGRAM
from features.color.moments import COLOR_MOMENTS
from features.color.palette import PALETTE
from features.descriptor import Descriptor, Feature
from features.facts import FACTS
from features.fingerprint import FINGERPRINT
from features.keypoints import KEYPOINTS
from features.structure import STRUCTURE
from features.subject.background import BACKGROUND
from features.subject.outline import OUTLINE
from features.subject.surface import SUBJECT
from features.texture.contours import CONTOURS
from features.texture.covariance import COVARIANCE
from features.texture.gabor import GABOR
from features.texture.wavelet import WAVELET
from features.water_filling import WATER_FILLING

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
    OUTLINE,
    SUBJECT,
    BACKGROUND,
)
"""Those that rankings use."""

BUILT_IN: tuple[Feature, ...] = (*CLASSICAL, FINGERPRINT, FACTS, KEYPOINTS)
