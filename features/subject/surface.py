"""The colour and texture of the subject alone, so that a product is found again on another background."""

import cv2
import numpy as np

from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame
from features.subject.finding import subject_map
from features.texture.covariance import MEASURES, moments, pair_names

PAIRED = (
    "lightness",
    "redness",
    "yellowness",
    "roughness",
    "straightness",
    "uprightness",
    "thinness",
    "dark specks",
)
AVERAGED = (*PAIRED, "colourfulness", "red-green edges", "yellow-blue edges", "slant")
MEAN_GAIN = 2
"""Brings the means to about the size of the other values."""

_AVERAGED_ROWS = [list(MEASURES).index(measure) for measure in AVERAGED]


def subject(frame: Frame) -> Floats:
    """Over the subject, the means of 12 measures, then the logarithm of the covariance of 8: shape (48,)."""
    means, pairs = moments(frame, frame.shared(subject_map), PAIRED)
    return np.concatenate([MEAN_GAIN * means[_AVERAGED_ROWS], pairs])


def _overlay(frame: Frame) -> Pixels:
    """The picture, faded to black where it is taken for background."""
    likelihood = cv2.resize(frame.shared(subject_map), frame.grey.shape[::-1])
    return np.asarray(frame.rgb * np.minimum(2 * likelihood / likelihood.max(), 1)[..., None], np.uint8)


SUBJECT = Descriptor(
    name="subject",
    version="1",
    label="Subject",
    size=len(AVERAGED) + len(pair_names(PAIRED)),
    components=(*AVERAGED, *pair_names(PAIRED)),
    extract=subject,
    overlay=_overlay,
)
