"""A picture to look for, and which of its parts are worth finding."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.compiled import compiled
from retrieval.matching import geometry
from retrieval.matching.alignment import Picture
from retrieval.metric import Doubles, Floats

View = tuple[Doubles, Floats, Floats]
"""The query as it is, or mirrored, or stretched: the 3×3 transform to that, and its keypoints' places and vectors.

A place is x, y, size and direction, in fractions of the longer side and in radians. A dark blob's size is negative.
The vectors have unit length.
"""

TWINS = (0.82, 0.92)
"""From the first of these cosines to the second, two keypoints come to count as repeats of each other."""
FREE_REPEATS = 4
"""So many of a thing are not yet a pattern: one picture may well be used twice."""
GRID, BLOCK = 48, 256


class Query:
    def __init__(self, grey: NDArray[np.uint8], views: Sequence[View]) -> None:
        """The first view is the picture as it is."""
        transforms, places, vectors = zip(*views, strict=True)
        self.picture = Picture(grey)
        self.transforms = np.stack(transforms)
        self.places: Floats = np.vstack(places)
        self.vectors: Floats = np.vstack(vectors)
        self.views = np.repeat(np.arange(len(views)), [len(each) for each in places])
        self._rarity_map = _mapped(places[0], np.minimum(1, FREE_REPEATS / _repeats(places[0], vectors[0])))
        points = [geometry.moved(each[:, :2], geometry.inverse(to_view)) for to_view, each, _ in views]
        rarity = self.rarity_at(np.vstack(points))
        self.weights = np.minimum(1, rarity / np.percentile(rarity, 95)) ** 2 if len(rarity) else rarity
        """The worth of each keypoint's votes. A pattern has little say, unless there is nothing else."""

    def rarity_at(self, points: Doubles) -> Floats:
        """1 where the picture is one of a kind, and near 0 where it is a pattern."""
        return np.take(self._rarity_map, _cells(points))


def _cells(points: NDArray[Any]) -> NDArray[np.intp]:
    columns, rows = np.clip(np.nan_to_num(points) * GRID, 0, GRID - 1).astype(np.intp).T
    return np.asarray(rows * GRID + columns)


def _mapped(places: Floats, values: NDArray[Any]) -> Floats:
    """For each cell, the mean of the values of nearby keypoints. Small ones say more about their own spot."""
    cells, weights = _cells(places[:, :2]), 1 / np.abs(places[:, 2])
    sums = np.column_stack(
        [np.bincount(cells, amounts, GRID * GRID) for amounts in (weights * values, weights)]
    )
    spread = cv2.GaussianBlur(sums.astype(np.float32).reshape(GRID, GRID, 2), (0, 0), 1.2) + 1e-6
    return np.asarray(spread[..., 0] / spread[..., 1], np.float32)


def _repeats(places: Floats, vectors: Floats) -> Floats:
    """How many keypoints of about its size are like each one, itself included."""
    sizes, counts = places[:, 2].copy(), np.empty(len(places), np.float32)
    for first in range(0, len(vectors), BLOCK):
        _count_twins(vectors[first : first + BLOCK] @ vectors.T, sizes, first, counts)
    return counts


@compiled
def _count_twins(cosines: Floats, sizes: Floats, first: int, counts: Floats) -> None:
    low, gain = np.float32(TWINS[0]), np.float32(1 / (TWINS[1] - TWINS[0]))
    for row in range(len(cosines)):
        count, size = np.float32(0), sizes[first + row]
        for other in range(len(sizes)):
            likeness = min(max((cosines[row, other] - low) * gain, np.float32(0)), np.float32(1))
            count += likeness * np.float32(abs(sizes[other] - size) < np.float32(0.3) * abs(size))
        counts[first + row] = count
