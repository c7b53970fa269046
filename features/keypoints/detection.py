"""From a picture to its keypoints."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from features.descriptor import Floats, Pixels
from features.keypoints import blobs, patches
from features.keypoints.scale_space import FIRST_BLUR, STEPS, octaves

ENLARGEMENT = 2.5
"""A picture that is enlarged by more than this shows no further blobs."""


class Effort(NamedTuple):
    least_pixels: int
    most_pixels: int
    """A picture is resized to bring its area between these."""
    blobs: int
    """The most that are kept."""
    rival: float
    """A blob is described a second time if another direction is this strong, compared with its first."""


class Keypoints(NamedTuple):
    places: Floats
    """x, y, size and direction. Lengths are fractions of the longer side, and a dark blob's size is negative."""
    histograms: Floats


def detect(grey: Pixels, effort: Effort) -> Keypoints:
    working = resized(grey, effort)
    stack = octaves(working)
    to_fractions = np.array(grey.shape[::-1]) / working.shape[::-1] / max(grey.shape)
    places, histograms = [np.empty((0, 4))], [np.empty((0, patches.LENGTH), np.float32)]
    for octave, found in enumerate(blobs.strongest(stack, effort.blobs)):
        rows, angles = patches.directions(stack[octave], found, effort.rival)
        found = found[rows]
        centres = (found[:, [blobs.X, blobs.Y]] * 2**octave + 0.5) * to_fractions
        sizes = FIRST_BLUR * 2 ** (octave + found[:, blobs.LEVEL] / STEPS) / max(working.shape)
        places.append(np.column_stack([centres, np.copysign(sizes, found[:, blobs.CONTRAST]), angles]))
        histograms.append(patches.histograms(stack[octave], found, angles))
    return Keypoints(np.concatenate(places, dtype=np.float32), np.concatenate(histograms))


def greyscale(rgb: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)


def resized(grey: Pixels, effort: Effort) -> Pixels:
    area = min(max(grey.size, effort.least_pixels), effort.most_pixels)
    scale = min(math.sqrt(area / grey.size), ENLARGEMENT)
    size = [max(1, round(side * scale)) for side in grey.shape[::-1]]
    if size == list(grey.shape[::-1]):
        return grey
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(grey, size, interpolation=method), np.uint8)
