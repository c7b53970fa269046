"""The keypoints of a query, which is searched more closely than a stored picture, and in several views."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from features.decode import Region, decode
from features.descriptor import Floats, Pixels
from features.keypoints import vocabulary
from features.keypoints.detection import Effort, detect, greyscale, resized
from features.keypoints.patches import MIRRORED

QUERY_SIDE = 1024
"""The longer side at which a query is decoded."""
PLAIN = Effort(least_pixels=640 * 480, most_pixels=800 * 600, blobs=1200, rival=0.7)
STRETCHED = Effort(least_pixels=240 * 180, most_pixels=320 * 240, blobs=260, rival=0.8)
STRETCH = 1.37
"""A stretched view has one side so much longer, and the other so much shorter, as if it were seen at a slant."""


class View(NamedTuple):
    transform: NDArray[np.float64]
    """3×3, from the query to this view, in fractions of the longer side of each."""
    places: Floats
    """As in `Keypoints`."""
    vectors: Floats


def sought(file: bytes, region: Region | None) -> tuple[Pixels, list[View]]:
    """A file's grey pixels and their views."""
    grey = greyscale(decode(file, region, QUERY_SIDE).rgb)
    return grey, views(grey)


def views(grey: Pixels) -> list[View]:
    """The picture as it is, and then changed in the ways that keypoints do not survive by themselves."""
    vectors_of = vocabulary.shipped().vectors
    places, histograms = detect(grey, PLAIN)
    upside_down = places * np.array([1, -1, 1, -1], np.float32)
    found = [
        View(np.eye(3), places, vectors_of(histograms)),
        View(np.diag([1.0, -1, 1]), upside_down, vectors_of(histograms[:, MIRRORED])),
    ]
    small = resized(grey, STRETCHED)
    for stretch in (STRETCH, 1 / STRETCH):
        size = np.maximum(1, np.rint(np.multiply(small.shape[::-1], (stretch, 1 / stretch))).astype(int))
        places, histograms = detect(np.asarray(cv2.resize(small, size.tolist()), np.uint8), STRETCHED)
        scales = size / size.max() / grey.shape[::-1] * max(grey.shape)
        found.append(View(np.diag([*scales, 1]), places, vectors_of(histograms)))
    return found
