"""Keypoints: small parts of a picture that can be found again after it is cropped, turned or photographed."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from features import canvas
from features.descriptor import Floats, Pixels, Record
from features.frame import WORKING_SIDE, Frame
from features.keypoints import vocabulary
from features.keypoints.detect import Effort, detect, resized
from features.keypoints.patches import MIRRORED

STORED = Effort(pixels=512 * 352, enlargement=2.5, blobs=590, rival=math.inf)
"""So many keep the index under 6,000 bytes an image."""
SOUGHT = Effort(pixels=800 * 600, enlargement=2.5, blobs=1200, rival=0.7)
"""A query is searched more closely, since what is sought may be a small part of it."""
STRETCH, STRETCHED = 1.37, Effort(pixels=320 * 240, enlargement=2.0, blobs=260, rival=0.8)
"""A query is also searched with one side so much longer and the other so much shorter, as if seen at a slant."""
QUERY_SIDE = 1024
"""The longer side at which to decode a query."""

FORMAT = np.dtype([("word", "<u2"), ("code", "<u4"), ("place", "u1", 4)])
"""A stored keypoint. Its place is x and y in 256ths of the longer side, its size, and its direction in 256ths of a
turn. The size's top bit marks a dark blob, and the rest say how often the longer side must be halved to reach it,
in twelfths."""


class View(NamedTuple):
    """The keypoints of a query as it is, or mirrored, or stretched."""

    transform: NDArray[np.float64]
    """3×3, from the query to this view, in fractions of the longer side of each."""
    places: Floats
    """As in `Keypoints`."""
    vectors: Floats


def greyscale(rgb: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)


def views(grey: Pixels) -> list[View]:
    """The query as it is, and in the ways that keypoints do not survive by themselves."""
    vectors_of = vocabulary.shipped().vectors
    places, histograms = detect(grey, SOUGHT)
    upside_down = places * np.array([1, -1, 1, -1], np.float32)
    found = [
        View(np.eye(3), places, vectors_of(histograms)),
        View(np.diag([1.0, -1, 1]), upside_down, vectors_of(histograms[:, MIRRORED])),
    ]
    small = resized(grey, STRETCHED._replace(enlargement=1))
    for stretch in (STRETCH, 1 / STRETCH):
        size = np.maximum(1, np.rint(np.multiply(small.shape[::-1], (stretch, 1 / stretch))).astype(int))
        places, histograms = detect(np.asarray(cv2.resize(small, size.tolist()), np.uint8), STRETCHED)
        scales = size / size.max() / grey.shape[::-1] * max(grey.shape)
        found.append(View(np.diag([*scales, 1]), places, vectors_of(histograms)))
    return found


def _extract(frame: Frame) -> bytes:
    places, histograms = detect(greyscale(frame.picture), STORED)
    x, y, size, angle = places.T
    halvings = np.rint(-12 * np.log2(np.abs(size))).clip(0, 127)
    words = vocabulary.shipped()
    stored = np.empty(len(places), FORMAT)
    stored["word"], stored["code"] = words.encode(words.vectors(histograms))
    stored["place"] = np.column_stack(
        [x * 256, y * 256, halvings + 128 * (size < 0), np.rint(angle * 256 / math.tau) % 256]
    )
    return stored.tobytes()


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
