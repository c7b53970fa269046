"""How much of the picture each colour covers."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from features.color.bins import bin_names, bin_shares
from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame

SATURATIONS = ("muted", "vivid")
BINS = bin_names(SATURATIONS)
TOLERANCE = 10
"""The distance in Lab within which colours look alike."""
REACH = 5
"""A colour that is so many tolerances away counts for next to nothing, and is skipped."""


def color_histogram(frame: Frame) -> Floats:
    """The share of the picture in 3 greys, then in 11 hues × 2 saturations × 3 values, shape (69,)."""
    return bin_shares(frame.hsv, np.ones(frame.hsv.shape[:2], np.float32), SATURATIONS)


def mix_values(colors: Sequence[tuple[tuple[int, int, int], float]]) -> Floats:
    """The values to search with for pictures of these sRGB colours, in these proportions."""
    rgb, amounts = zip(*colors, strict=True)
    mix = np.divide(amounts, max(amounts)) @ np.array([_sought(colour) for colour in _lab(np.array(rgb))])
    return np.asarray(mix / mix.sum(), np.float32)


def _sought(colour: Floats) -> Floats:
    """The bins that show a colour, given in Lab, as shares.

    The colour's own bins would mislead. Near-black has a hue that nobody sees, and would find that hue, and a
    bin that it only touches holds mostly other colours. So all colours that look alike are binned, and each
    bin then counts as far as they fill it.
    """
    hsv, lab, usual, anything = _all_colours()
    squares = np.square(lab - colour[:, None]).sum(axis=0) / np.float32(TOLERANCE**2)
    near = np.flatnonzero(squares < REACH**2)
    alike = bin_shares(hsv.take(near, axis=0), usual[near] * np.exp(-squares[near] / 2), SATURATIONS)
    telling = alike * alike / anything
    return np.asarray(telling / telling.sum())


@cache
def _all_colours() -> tuple[Pixels, Floats, Floats, Floats]:
    """A grid over sRGB in HSV (n, 3) and in Lab (3, n), how usual each colour is, and their bins together."""
    levels = np.linspace(0, 255, 25).round().astype(np.uint8)
    rgb = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 3)
    hsv, lab = np.asarray(cv2.cvtColor(rgb[None], cv2.COLOR_RGB2HSV_FULL), np.uint8), _lab(rgb)
    usual = (np.hypot(lab[:, 1], lab[:, 2]) + 3) ** -1.5  # Photos hold far more greys.
    return hsv[0], np.ascontiguousarray(lab.T), usual, bin_shares(hsv, usual, SATURATIONS)


def _lab(rgb: Pixels) -> Floats:
    return np.asarray(cv2.cvtColor(rgb[None].astype(np.float32) / 255, cv2.COLOR_RGB2LAB)[0], np.float32)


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
