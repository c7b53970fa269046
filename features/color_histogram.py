"""A histogram of hue, saturation and value with soft bins."""

from collections.abc import Sequence

import cv2
import numpy as np

from features.compiled import compiled
from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame, halved

HUES = 12


@compiled
def _soft_counts(hsv: Pixels, weights: Floats) -> Floats:
    counts = np.zeros((HUES, 3, 3), np.float32)
    for i in range(len(hsv)):
        h, s, v = hsv[i, 0] * HUES / 256, hsv[i, 1] / 127.6, hsv[i, 2] / 127.6
        for a in range(int(h), int(h) + 2):
            for b in range(int(s), int(s) + 2):
                for c in range(int(v), int(v) + 2):
                    counts[a % HUES, b, c] += weights[i] * (1 - abs(h - a)) * (1 - abs(s - b)) * (1 - abs(v - c))
    return counts.ravel()


def _shares(rgb: Pixels, weights: Floats) -> Floats:
    hsv = cv2.cvtColor(rgb.reshape(1, -1, 3), cv2.COLOR_RGB2HSV_FULL)[0]
    return _soft_counts(hsv, weights / weights.sum())


def color_histogram(frame: Frame) -> Floats:
    rgb = halved(frame.small)
    return _shares(rgb, np.ones(rgb.size // 3, np.float32))


def mix_values(colors: Sequence[tuple[tuple[int, int, int], float]]) -> Floats:
    """The values of a picture made of these sRGB colours, in these proportions."""
    rgb, weights = zip(*colors, strict=True)
    return _shares(np.array(rgb, np.uint8), np.array(weights, np.float32))


COLOR_HISTOGRAM = Descriptor(
    name="color_histogram",
    version="1",
    label="Colours",
    size=HUES * 9,
    components=tuple(f"hue {h * 30} s{s} v{v}" for h in range(HUES) for s in range(3) for v in range(3)),
    extract=color_histogram,
    transform=np.sqrt,
)
