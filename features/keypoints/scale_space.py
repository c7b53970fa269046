"""A picture blurred by more and more, and halved each time that the blur has doubled (Lowe 2004)."""

import math

import cv2
import numpy as np

from features.descriptor import Floats, Pixels

STEPS = 3
"""Levels to each doubling of the blur. An octave holds two more, as the neighbours of its first and last."""
FIRST_BLUR = 1.0
"""The standard deviation of the first level of each octave, in that octave's pixels."""
SHARP = 0.5
"""The blur that a picture is taken to have already."""
SMALLEST_SIDE = 8


def blur_at(level: float) -> float:
    return float(FIRST_BLUR * 2 ** (level / STEPS))


def octaves(grey: Pixels) -> list[Floats]:
    """Each has the shape (STEPS + 2, rows, columns). Pixel (x, y) of octave n lies at (x, y) · 2ⁿ in `grey`."""
    found = []
    image, blur = grey.astype(np.float32), SHARP
    while min(image.shape) >= SMALLEST_SIDE:
        levels = np.empty((STEPS + 2, *image.shape), np.float32)
        for step, level in enumerate(levels):
            _add_blur(image, math.sqrt(blur_at(step) ** 2 - blur**2), level)
            image, blur = level, blur_at(step)
        found.append(levels)
        image, blur = np.ascontiguousarray(levels[STEPS, ::2, ::2]), FIRST_BLUR
    return found


def _add_blur(image: Floats, blur: float, result: Floats) -> None:
    width = 2 * math.ceil(2.7 * blur) + 1
    cv2.GaussianBlur(image, (width, width), blur, result, borderType=cv2.BORDER_REPLICATE)
