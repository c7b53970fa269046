"""A histogram of hue, saturation and value, with soft bins."""

from collections.abc import Sequence

import cv2
import numpy as np

from features.compiled import compiled
from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame

# Bin centres in degrees. They are closest where photos hold the most kinds of thing: skin, earth and leaves.
HUES = {
    "red": 0,
    "orange": 20,
    "amber": 40,
    "yellow": 60,
    "lime": 90,
    "green": 130,
    "cyan": 180,
    "azure": 210,
    "blue": 240,
    "violet": 280,
    "rose": 330,
}
SATURATIONS = ("greyish", "muted", "vivid")
VALUES = ("dark", "medium", "light")
GREYS = ("black", "grey", "white")

_HUE_POSITIONS = np.interp(np.arange(256) * 360 / 256, [*HUES.values(), 360], range(len(HUES) + 1))


@compiled
def _soft_counts(hsv: Pixels, weights: Floats, hue_positions: Floats) -> Floats:
    """Share each colour's weight among the 8 bins around it, to shape (hue, saturation, value).

    Saturation 0 is grey. The last hue is the first one again.
    """
    counts = np.zeros((int(hue_positions[-1]) + 2, len(SATURATIONS) + 1, len(VALUES)), np.float32)
    for i in range(len(hsv)):
        value = hsv[i, 2] / 255
        # Saturation is mostly noise in the dark, so it fades there.
        saturation = hsv[i, 1] / 255 * value / (value + 0.1)
        h, s, v = hue_positions[hsv[i, 0]], min(3.2 * np.sqrt(saturation), 2.999), 1.999 * value
        low_h, low_s, low_v = int(h), int(s), int(v)
        for dh, share_h in enumerate((low_h + 1 - h, h - low_h)):
            for ds, share_s in enumerate((low_s + 1 - s, s - low_s)):
                share = weights[i] * share_h * share_s
                counts[low_h + dh, low_s + ds, low_v] += share * (low_v + 1 - v)
                counts[low_h + dh, low_s + ds, low_v + 1] += share * (v - low_v)
    return counts


def _shares(hsv: Pixels, weights: Floats) -> Floats:
    counts = _soft_counts(hsv.reshape(-1, 3), weights, _HUE_POSITIONS)
    counts[0] += counts[-1]
    bins = np.concatenate([counts[:-1, 0].sum(axis=0), counts[:-1, 1:].ravel()])
    return np.divide(bins, bins.sum(), dtype=np.float32)


def color_histogram(frame: Frame) -> Floats:
    """The share of the picture in 3 greys, then in 11 hues × 3 saturations × 3 values, shape (102,)."""
    return _shares(frame.hsv, np.ones(frame.hsv.size // 3, np.float32))


def mix_values(colors: Sequence[tuple[tuple[int, int, int], float]]) -> Floats:
    """The values of a picture made of these sRGB colours, in these proportions."""
    rgb, amounts = zip(*colors, strict=True)
    hsv = cv2.cvtColor(np.array([rgb], np.uint8), cv2.COLOR_RGB2HSV_FULL)
    return _shares(np.asarray(hsv, np.uint8), np.divide(amounts, max(amounts)).astype(np.float32))


def _fourth_root(values: Floats) -> Floats:
    """Whether a colour is there says more than how much of it there is. A stray pixel still says little."""
    return np.sqrt(np.sqrt(values + np.float32(1e-5)))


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
    size=len(GREYS) + len(HUES) * len(SATURATIONS) * len(VALUES),
    components=(*GREYS, *(f"{v} {s} {hue}" for hue in HUES for s in SATURATIONS for v in VALUES)),
    extract=color_histogram,
    transform=_fourth_root,
    overlay=_overlay,
)
