"""The grey-level histogram, as Iqbal and Aggarwal use it."""

import cv2
import numpy as np

from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame

LEVELS = 256
BANDS = 8

_CENTRES = np.linspace(0, LEVELS - 1, BANDS)
# Each level is shared between its two nearest bands, so that the vector follows exposure smoothly.
_POOLING = np.array([np.interp(np.arange(LEVELS), _CENTRES, band) for band in np.eye(BANDS)])


def grey_histogram(frame: Frame) -> Floats:
    """The share of pixels at each grey level, shape (256,)."""
    counts = cv2.calcHist([frame.grey], [0], None, [LEVELS], [0, LEVELS])
    return np.asarray(counts.ravel() / frame.grey.size, np.float32)


def _pooled(values: Floats) -> Floats:
    return np.sqrt(values @ _POOLING.T).astype(np.float32)


def _overlay(frame: Frame) -> Pixels:
    return np.dstack([frame.grey] * 3)


HISTOGRAM = Descriptor(
    name="histogram",
    version="1",
    label="Brightness",
    size=LEVELS,
    components=tuple(f"grey near {centre:.0f}" for centre in _CENTRES),
    extract=grey_histogram,
    transform=_pooled,
    overlay=_overlay,
)
