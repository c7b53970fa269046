"""Which points lie near which, through a spatial grid; and sets that grow by joining pairs."""

import numpy as np
from numpy.typing import NDArray

from features.compiled import compiled
from features.frame import WORKING_SIDE

Points = NDArray[np.float64]
"""Shape (n, 2): x and y in pixels."""
Indices = NDArray[np.intp]

CELL = 12.0
CELLS = int(WORKING_SIDE / CELL)
"""A side of the grid. It covers the working image; points beyond it fall in the outermost cells."""


def near_pairs(centres: Points, reach: NDArray[np.float64], points: Points) -> Indices:
    """Every (centre, point) no farther apart than that centre's reach. Shape (pairs, 2), sorted by centre."""
    return _search(np.ascontiguousarray(centres), reach, np.ascontiguousarray(points))


@compiled
def root(parents: Indices, member: int) -> int:
    """The member that stands for a disjoint set. Halves the path on the way."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@compiled
def _cell(coordinate: float) -> int:
    return min(max(int(coordinate * (1 / CELL)), 0), CELLS - 1)


@compiled
def _search(centres: Points, reach: NDArray[np.float64], points: Points) -> Indices:
    # Sorted by cell, the points of neighbouring cells in one row of the grid form one slice.
    starts = np.zeros(CELLS * CELLS + 1, np.intp)
    for point in range(len(points)):
        starts[_cell(points[point, 1]) * CELLS + _cell(points[point, 0])] += 1
    for cell in range(CELLS * CELLS):
        starts[cell + 1] += starts[cell]
    order = np.empty(len(points), np.intp)
    for point in range(len(points)):
        cell = _cell(points[point, 1]) * CELLS + _cell(points[point, 0])
        starts[cell] -= 1
        order[starts[cell]] = point

    candidates = 0
    for centre in range(len(centres)):
        x, y, radius = centres[centre, 0], centres[centre, 1], reach[centre]
        for row in range(_cell(y - radius), _cell(y + radius) + 1):
            candidates += (
                starts[row * CELLS + _cell(x + radius) + 1] - starts[row * CELLS + _cell(x - radius)]
            )

    pairs = np.empty((candidates, 2), np.intp)
    count = 0
    for centre in range(len(centres)):
        x, y, radius = centres[centre, 0], centres[centre, 1], reach[centre]
        left, right = _cell(x - radius), _cell(x + radius) + 1
        for row in range(_cell(y - radius), _cell(y + radius) + 1):
            for slot in range(starts[row * CELLS + left], starts[row * CELLS + right]):
                point = order[slot]
                pairs[count, 0], pairs[count, 1] = centre, point
                count += (points[point, 0] - x) ** 2 + (points[point, 1] - y) ** 2 <= radius * radius
    return pairs[:count]
