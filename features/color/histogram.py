"""How much of the picture each colour covers."""

from collections.abc import Sequence

import cv2
import numpy as np

from features.color.bins import bin_names, bin_shares
from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame

SATURATIONS = ("muted", "vivid")
BINS = bin_names(SATURATIONS)


def color_histogram(frame: Frame) -> Floats:
    """The share of the picture in 3 greys, then in 11 hues × 2 saturations × 3 values, shape (69,)."""
    return bin_shares(frame.hsv, np.ones(frame.hsv.shape[:2], np.float32), SATURATIONS)


def mix_values(colors: Sequence[tuple[tuple[int, int, int], float]]) -> Floats:
    """The values of a picture made of these sRGB colours, in these proportions."""
    rgb, amounts = zip(*colors, strict=True)
    hsv = np.asarray(cv2.cvtColor(np.array([rgb], np.uint8), cv2.COLOR_RGB2HSV_FULL), np.uint8)
    return bin_shares(hsv, np.divide(amounts, max(amounts)).astype(np.float32), SATURATIONS)


def _overlay(frame: Frame) -> Pixels:
    """The pixels that were counted, sorted by hue from left to right and by value from top to bottom."""
    rows, columns = frame.hsv.shape[:2]
    hue, _, value = frame.hsv.reshape(-1, 3).T
    by_hue = np.argsort(hue, kind="stable").reshape(columns, rows).T
    order = np.take_along_axis(by_hue, np.argsort(~value[by_hue], axis=0), axis=0)
    return frame.small.reshape(-1, 3)[order].repeat(4, axis=0).repeat(4, axis=1)


COLOR_HISTOGRAM = Descriptor(
    name="color_histogram",
    version="1",
    label="Colours",
    size=len(BINS),
    components=BINS,
    extract=color_histogram,
    transform=np.sqrt,
    overlay=_overlay,
)
