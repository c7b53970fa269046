"""A query in the terms of one tile's codes. Each tile has a range of its own, so an odd tile spoils no other."""

from typing import NamedTuple

import numpy as np

from retrieval.compiled import compiled
from retrieval.metric import Doubles, Floats, Ids
from retrieval.scan.lanes import BLOCK

TILE = 63 * BLOCK
"""Rows whose running sums fit the fastest cache together.

With 4096, a block's components would lie whole pages apart, and so would all compete for one set of that cache.
"""
STRIDE = 8
"""Components read between two attempts to abandon a block."""
LOW, STEP, MEAN, VARIANCE = range(4)
"""The rows of a tile's summary, shape (4, components). A code stands for `low + code · step`, within half a step."""
GRADES = 32


class Sketch(NamedTuple):
    """In code space, a row's distance is the length of `codes · gain − offset`."""

    places: Ids
    """Where the codes of the components that have weight begin, most telling first, padded to a whole STRIDE."""
    gain: Floats
    offset: Floats
    unit: float
    """The distance that 1 stands for. It keeps values of any scale within the range of single precision."""
    slack: float
    """The most by which a distance in code space can exceed the true one."""


@compiled
def sketch_of(point: Doubles, root_weights: Doubles, summary: Doubles) -> Sketch:
    expected = np.empty(len(point))
    squared_gain = squared_offset = 0.0
    for k in range(len(point)):
        expected[k] = root_weights[k] ** 2 * ((point[k] - summary[MEAN, k]) ** 2 + summary[VARIANCE, k])
        squared_gain += (root_weights[k] * summary[STEP, k]) ** 2
        squared_offset += (root_weights[k] * (point[k] - summary[LOW, k])) ** 2
    unit = max(np.sqrt(squared_gain + squared_offset), 1e-150)

    columns = _roughly_descending(expected)
    padded = max(1, -(-len(columns) // STRIDE)) * STRIDE
    places, gain, offset = (
        np.zeros(padded, np.int64),
        np.zeros(padded, np.float32),
        np.zeros(padded, np.float32),
    )
    per_unit = 1 / unit
    for at, k in enumerate(columns):
        places[at] = k * TILE
        gain[at] = root_weights[k] * per_unit * summary[STEP, k]
        offset[at] = root_weights[k] * per_unit * (point[k] - summary[LOW, k])
    return Sketch(places, gain, offset, unit, 0.501 * np.sqrt(squared_gain) * per_unit)


@compiled
def reach_of(sketch: Sketch, squared_distance: float) -> np.float32:
    """The squared distance in code space past which a row is surely farther off than this."""
    reach = (np.sqrt(squared_distance) / sketch.unit + sketch.slack) ** 2
    return np.float32(1.001 * reach)  # Rounding needs room.


@compiled
def nearest_tiles(point: Doubles, weights: Doubles, summaries: Doubles) -> Ids:
    """All tiles, likeliest first, so that the bound is tight from the start."""
    squares = np.empty(len(summaries))
    for tile in range(len(summaries)):
        total = 0.0
        for k in range(len(point)):
            total += weights[k] * (point[k] - summaries[tile, MEAN, k]) ** 2
        squares[tile] = total
    return np.argsort(squares)


@compiled
def _roughly_descending(numbers: Doubles) -> Ids:
    """The places of the numbers above 0. A true sort would take longer than the scan of most tiles."""
    half_octaves = numbers.view(np.int64) >> 51  # This is the exponent and the first bit of the fraction.
    grades = np.minimum(half_octaves.max() - half_octaves, GRADES - 1)
    starts = np.zeros(GRADES + 1, np.int64)
    for k in range(len(numbers)):
        starts[grades[k] + 1] += numbers[k] > 0
    starts = np.cumsum(starts)
    order = np.empty(starts[-1], np.int64)
    for k in range(len(numbers)):
        if numbers[k] > 0:
            order[starts[grades[k]]] = k
            starts[grades[k]] += 1
    return order
