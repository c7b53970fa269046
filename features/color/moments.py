"""The first three moments of hue, saturation and value: Zhou and Huang's colour feature."""

import numpy as np
from numpy.typing import NDArray

from features.compiled import compiled
from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame

MOMENTS = ("mean", "deviation", "skew")
CHANNELS = ("hue", "saturation", "value", "red-cyan", "green-violet")

_ANGLES = np.arange(256) * (2 * np.pi / 256)
_HUE_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)


@compiled
def _power_sums(hsv: Pixels, hue_circle: NDArray[np.float64]) -> NDArray[np.float64]:
    """The sums of x, x² and x³ for each of `CHANNELS`, shape (5, 3)."""
    levels = np.zeros((3, 256))
    chroma_by_hue = np.zeros((256, 3))
    for i in range(len(hsv)):
        hue, saturation, value = hsv[i, 0], hsv[i, 1], hsv[i, 2]
        levels[0, hue] += 1
        levels[1, saturation] += 1
        levels[2, value] += 1
        chroma = float(saturation) * float(value) * (1 / 255**2)
        chroma_by_hue[hue, 0] += chroma
        chroma_by_hue[hue, 1] += chroma**2
        chroma_by_hue[hue, 2] += chroma**3
    sums = np.zeros((5, 3))
    for level in range(256):
        for power in range(3):
            for channel in range(3):
                sums[channel, power] += levels[channel, level] * (level / 255) ** (power + 1)
            for axis in range(2):
                sums[3 + axis, power] += chroma_by_hue[level, power] * hue_circle[level, axis] ** (power + 1)
    return sums


def color_moments(frame: Frame) -> Floats:
    """Mean, standard deviation and signed cube root of the third moment of each of `CHANNELS`, shape (15,).

    The first nine values are the paper's, with H, S and V from 0 to 1. Hue is circular and means nothing in
    greys, so the vector replaces it by the last six: chroma along the two axes of the colour wheel.
    """
    hsv = frame.hsv.reshape(-1, 3)
    mean, squares, cubes = _power_sums(hsv, _HUE_CIRCLE).T / len(hsv)
    deviation = np.sqrt(np.maximum(squares - mean**2, 0))
    skew = np.cbrt(cubes - 3 * mean * squares + 2 * mean**3)
    return np.stack([mean, deviation, skew], axis=1, dtype=np.float32).ravel()


def _without_hue(values: Floats) -> Floats:
    return values[:, len(MOMENTS) :]


COLOR_MOMENTS = Descriptor(
    name="color_moments",
    version="1",
    label="Overall colour",
    size=len(CHANNELS) * len(MOMENTS),
    components=tuple(f"{channel} {moment}" for channel in CHANNELS[1:] for moment in MOMENTS),
    extract=color_moments,
    transform=_without_hue,
    paper_size=9,
)
