"""An order for rows that puts similar images side by side, so that the scan abandons them together."""

import numpy as np
from numpy.typing import NDArray

from retrieval.compiled import compiled
from retrieval.metric import Doubles, Floats, Ids
from retrieval.scan.lanes import BLOCK
from retrieval.scan.sketch import TILE

AXES = 32
Points = NDArray[np.int8]
"""Rows, as their places on the principal axes."""


def principal_axes(centred: Doubles) -> Doubles:
    """Directions that span most of the variance of a sample (n, width), as (width, AXES or fewer).

    A few rounds of subspace iteration are near enough, and stay quick for thousands of components.
    """
    axes = np.random.default_rng(0).normal(size=(centred.shape[1], AXES))
    for _ in range(6):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return axes


def similar_together(points: Points, chosen: Ids) -> Ids:
    """Order the chosen points by splitting them in two, again and again, always between tiles or blocks."""
    order = chosen.copy()
    pending = [(0, len(order))]
    while pending:
        start, end = pending.pop()
        if end - start > BLOCK:
            rows = order[start:end]
            along = _between_two_means(points, rows)
            unit = TILE if len(rows) > TILE else BLOCK
            units = -(-len(rows) // unit)
            # Near the natural cut, but never so lopsided that the splitting becomes quadratic.
            margin = max(1, units // 8)
            cut = unit * min(max(round(np.count_nonzero(along < 0) / unit), margin), units - margin)
            order[start:end] = rows[np.argpartition(along, cut)]
            pending += [(start, start + cut), (start + cut, end)]
    return order


def _between_two_means(points: Points, rows: Ids) -> Floats:
    """Each row's signed place on the line through two cluster centres, which lie either side of 0."""
    sample = points[rows[:: 1 + len(rows) // 1024]].astype(np.float32)
    middle = sample.mean(axis=0)
    centred = sample - middle
    direction = centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(3):
        direction = np.sign(centred @ direction) @ centred
    return _along(points, rows, middle, direction)


@compiled
def _along(points: Points, rows: Ids, middle: Floats, direction: Floats) -> Floats:
    """`(points[rows] - middle) @ direction`, with no copy of the points."""
    places = np.empty(len(rows), np.float32)
    for at, row in enumerate(rows):
        total = np.float32(0)
        for k in range(len(direction)):
            total += (points[row, k] - middle[k]) * direction[k]
        places[at] = total
    return places
