"""Keypoints: small parts of a picture that can be found again after it is cropped, turned or photographed."""

import math

import numpy as np
from numpy.typing import NDArray

from features import canvas
from features.descriptor import Floats, Pixels, Record
from features.frame import WORKING_SIDE, Frame
from features.keypoints import vocabulary
from features.keypoints.detection import Effort, detect, greyscale

STORED = Effort(least_pixels=512 * 320, most_pixels=640 * 432, blobs=590, rival=math.inf)
"""So many keep the index under 6,000 bytes an image."""

FORMAT = np.dtype([("word", "<u2"), ("code", "<u4"), ("place", "u1", 4)])
"""A stored keypoint. Its place is x and y in 256ths of the longer side, its size, and its direction in 256ths of a
turn. The size's top bit marks a dark blob, and the rest say how often the longer side must be halved to reach it,
in twelfths."""


def packed(places: Floats, vectors: Floats) -> NDArray[np.void]:
    """Keypoints in the stored FORMAT."""
    x, y, size, angle = places.T
    halvings = np.rint(-12 * np.log2(np.abs(size))).clip(0, 127)
    direction = np.rint(angle * 256 / math.tau) % 256
    stored = np.empty(len(places), FORMAT)
    stored["word"], stored["code"] = vocabulary.shipped().encode(vectors)
    stored["place"] = np.column_stack([x * 256, y * 256, halvings + 128 * (size < 0), direction])
    return stored


def _extract(frame: Frame) -> bytes:
    places, histograms = detect(greyscale(frame.picture), STORED)
    return packed(places, vocabulary.shipped().vectors(histograms)).tobytes()


def _overlay(frame: Frame) -> Pixels:
    """A ring for each keypoint, with a spoke for its direction: amber for bright blobs and blue for dark ones."""
    picture = canvas.dimmed(frame)
    x, y, size, angle = detect(greyscale(frame.picture), STORED).places.T
    centres = (x + 1j * y)[:, None] * WORKING_SIDE - (0.5 + 0.5j)
    from_centre_and_around = np.append(0, np.exp(1j * np.linspace(0, math.tau, 25)))
    spokes = np.abs(size) * math.sqrt(2) * WORKING_SIDE * np.exp(1j * angle)
    rings = centres + spokes[:, None] * from_centre_and_around
    paths = np.stack([rings.real, rings.imag], axis=-1)
    canvas.stroke(picture, paths[size > 0], "#ffc247", 1)
    canvas.stroke(picture, paths[size < 0], "#5ac8fa", 1)
    return picture


KEYPOINTS = Record(
    name="keypoints",
    kind="keypoints",
    version=vocabulary.VERSION,
    label="Keypoints",
    extract=_extract,
    overlay=_overlay,
)
