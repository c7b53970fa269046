"""Which colours the detailed parts of a picture hold. Those are mostly its subject, not its backdrop."""

import cv2
import numpy as np

from features.color.bins import bin_names, bin_shares
from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame, derivatives, halved

SATURATIONS = ("greyish", "muted", "vivid")
BINS = bin_names(SATURATIONS)
FLAT_DETAIL = 2
"""What a flat area counts for. A step of one grey level has a gradient of 4."""


def _detail(frame: Frame) -> Floats:
    """The mean gradient around each pixel of the small image."""
    dx, dy = derivatives(frame.pyramid[1])
    slope = np.sqrt(dx * dx + dy * dy)  # cv2.magnitude rounds by where its input lies in memory
    return np.asarray(cv2.blur(halved(np.asarray(slope, np.float32)), (3, 3)) + FLAT_DETAIL, np.float32)


def palette(frame: Frame) -> Floats:
    """The share of the detail in 3 greys, then in 11 hues × 3 saturations × 3 values, shape (102,)."""
    return bin_shares(frame.hsv, _detail(frame), SATURATIONS)


def _fourth_root(values: Floats) -> Floats:
    """Whether a colour is there says more than how much of it there is. A stray pixel still says little."""
    return np.asarray(np.sqrt(np.sqrt(values + 1e-5)), np.float32)


def _overlay(frame: Frame) -> Pixels:
    """The picture, faded to black where it counts for little."""
    detail = cv2.resize(_detail(frame), frame.grey.shape[::-1])
    return np.asarray(frame.rgb * np.minimum(detail / (1.5 * detail.mean()), 1)[..., None], np.uint8)


PALETTE = Descriptor(
    name="palette",
    version="1",
    label="Palette",
    size=len(BINS),
    components=BINS,
    extract=palette,
    transform=_fourth_root,
    overlay=_overlay,
)
