"""Where the subject is: in the colours that are commoner in the middle of the picture than along its rim."""

from functools import lru_cache

import cv2
import numpy as np

from features.compiled import compiled
from features.descriptor import Floats, Pixels
from features.frame import Frame, halved

LIGHT_STEP, CHROMA_STEP = 48, 16
"""The spacing of the grid on which colours are counted, in levels of Y and of Cr and Cb."""
_GRID = (255 // LIGHT_STEP + 2, 255 // CHROMA_STEP + 2, 255 // CHROMA_STEP + 2)


def subject_map(frame: Frame) -> Floats:
    """How likely each pixel of the small image is to be part of the subject: above 0, and at most 1.

    A plain background scores next to nothing, even where it reaches the middle. In a picture that looks the
    same all over, the map is only a gentle preference for the middle.
    """
    colours = np.asarray(cv2.cvtColor(halved(frame.small), cv2.COLOR_RGB2YCrCb), np.uint8)
    odds = _middle_share(colours, *middle_and_rim(colours.shape[:2]))
    likelihood = cv2.GaussianBlur(odds * odds * odds * np.exp(-_squared_radius(odds.shape)), (5, 5), 1)
    return np.asarray(cv2.resize(likelihood, frame.small.shape[1::-1]) + 1e-6, np.float32)


@lru_cache(maxsize=64)
def middle_and_rim(shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Two weightings of the pixels of an image, each of which sums to 1."""
    middle, rim = np.exp(-_squared_radius(shape) / 0.4), np.clip(_squared_radius(shape) - 0.5, 0, 0.5)
    return middle / middle.sum(), rim / rim.sum()


@lru_cache(maxsize=64)
def _squared_radius(shape: tuple[int, ...]) -> Floats:
    """It is 0 at the centre, and 1 halfway along each side."""
    down, across = (np.linspace(-1, 1, 2 * side + 1, dtype=np.float32)[1::2] for side in shape)
    return np.asarray(down[:, None] ** 2 + across**2)


@compiled
def _middle_share(colours: Pixels, middle: Floats, rim: Floats) -> Floats:
    """For each pixel, the share of its colour's weight that comes from `middle` and not from `rim`."""
    counts = np.zeros((*_GRID, 2), np.float32)
    shares = np.empty(middle.shape, np.float32)
    for y, x in np.ndindex(shares.shape):
        for corner in range(8):
            light, red, blue, nearness = _corner(colours[y, x, 0], colours[y, x, 1], colours[y, x, 2], corner)
            counts[light, red, blue, 0] += nearness * middle[y, x]
            counts[light, red, blue, 1] += nearness * rim[y, x]
    for y, x in np.ndindex(shares.shape):
        in_middle = on_rim = 0.0
        for corner in range(8):
            light, red, blue, nearness = _corner(colours[y, x, 0], colours[y, x, 1], colours[y, x, 2], corner)
            in_middle += nearness * counts[light, red, blue, 0]
            on_rim += nearness * counts[light, red, blue, 1]
        shares[y, x] = in_middle / (in_middle + on_rim)
    return shares


@compiled
def _corner(light: int, red: int, blue: int, corner: int) -> tuple[int, int, int, float]:
    """One of the eight grid points around a colour, and the share of the colour that goes to it."""
    i, near_i = _neighbour(light, LIGHT_STEP, corner & 1)
    j, near_j = _neighbour(red, CHROMA_STEP, corner & 2)
    k, near_k = _neighbour(blue, CHROMA_STEP, corner & 4)
    return i, j, k, near_i * near_j * near_k


@compiled
def _neighbour(level: int, step: int, is_above: int) -> tuple[int, float]:
    below, beyond = level // step, level % step * (1 / step)
    return (below + 1, beyond) if is_above else (below, 1 - beyond)
