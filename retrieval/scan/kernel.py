"""The exact nearest-neighbour scan: rule rows out by their bytes, and score the few that remain in full."""

import heapq
from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from retrieval.compiled import compiled
from retrieval.metric import Doubles, Floats, Ids, Mask
from retrieval.scan.lanes import BLOCK, add_squares, prefetch

TILE = 4096
"""Rows whose running sums fit the fastest cache together."""
STRIDE = 8
"""Components read between two attempts to abandon a block."""

Best = list[tuple[float, int]]
"""A heap of (−squared distance, −id), so that its first item is the worst result so far."""


class Target(NamedTuple):
    """What a search looks for."""

    point: Doubles
    weights: Doubles
    expected_squares: Doubles
    """What each component adds for an image that lacks it."""
    allowed: Mask
    """By id."""
    k: int
    bound: Doubles
    """One squared distance that no result exceeds. Threads share and tighten it; any value that one writes is valid."""


class Rows(NamedTuple):
    """Distinct vectors, and the images that have each."""

    vectors: Floats
    ids: Ids
    """Row by row, ascending within each."""
    starts: NDArray[np.int32]
    """Row r has `ids[starts[r] : starts[r + 1]]`."""


class Sketch(NamedTuple):
    """A target in code space, where a row's distance is the length of `codes · gain − offset`."""

    columns: Ids
    """The components that have weight, most telling first, padded to a multiple of STRIDE."""
    gain: Floats
    offset: Floats
    slack: float
    """The most by which a distance in code space can exceed the true one."""


@compiled
def scan_rows(target: Target, ids: Ids, vectors: Floats) -> Best:
    """Score every allowed row in full."""
    best = [(0.0, 0) for _ in range(0)]
    for row in range(len(ids)):
        if target.allowed[ids[row]]:
            _offer(target, best, ids[row], _squared_distance(target, vectors[row]))
    return best


@compiled
def scan_tiles(target: Target, sketch: Sketch, tiles: Ids, codes: NDArray[np.uint8], rows: Rows) -> Best:
    """Search the listed tiles of `codes` (tiles, components, TILE), reading as little of each as possible."""
    best = [(0.0, 0) for _ in range(0)]
    sums = np.empty(TILE, np.float32)
    blocks = np.empty(TILE // BLOCK, np.int64)
    places = sketch.columns * TILE
    for tile in tiles:
        reach = _reach(target, sketch)
        for block in blocks[: _sift(sketch, places, int(codes[tile].ctypes.data), reach, sums, blocks)]:
            for lane in range(block, block + BLOCK):
                if sums[lane] > reach:
                    continue
                row, squared = tile * TILE + lane, -1.0
                for at in range(rows.starts[row], rows.starts[row + 1]):
                    if target.allowed[rows.ids[at]]:
                        squared = _squared_distance(target, rows.vectors[row]) if squared < 0 else squared
                        if not _offer(target, best, rows.ids[at], squared):
                            break  # later copies would lose the tie too
                        reach = _reach(target, sketch)
    return best


@compiled
def _reach(target: Target, sketch: Sketch) -> np.float32:
    """The squared distance in code space past which a row cannot be a result."""
    return np.float32((np.sqrt(target.bound[0]) + sketch.slack) ** 2 * 1.001)  # with room for rounding


@compiled
def _sift(sketch: Sketch, places: Ids, codes: int, reach: np.float32, sums: Floats, blocks: Ids) -> int:
    """Sum the squares of the tile at the address `codes`. List the blocks with a row within reach, and count them."""
    sums[:] = 0
    count = len(blocks)
    for at in range(count):
        blocks[at] = at * BLOCK
    for start in range(0, len(places), STRIDE):
        now = to_fixed_tuple(places[start:], STRIDE)
        gains = to_fixed_tuple(sketch.gain[start:], STRIDE)
        offsets = to_fixed_tuple(sketch.offset[start:], STRIDE)
        coming = to_fixed_tuple(places[min(start + STRIDE, len(places) - STRIDE) :], STRIDE)
        kept = 0
        for block in blocks[:count]:
            totals = int(sums.ctypes.data) + block * sums.itemsize
            if add_squares(totals, codes + block, now, gains, offsets, reach):
                blocks[kept] = block
                kept += 1
                for place in coming:
                    prefetch(codes + block + place)
        count = kept
        if count == 0:
            break
    return count


@compiled
def _squared_distance(target: Target, vector: Floats) -> float:
    squared = 0.0
    for k in range(len(vector)):
        gap = vector[k] - target.point[k]
        squared += target.weights[k] * gap * gap if target.weights[k] > 0 else 0.0
    return _squared_distance_with_gaps(target, vector) if np.isnan(squared) else squared


@compiled
def _squared_distance_with_gaps(target: Target, vector: Floats) -> float:
    """For an image that lacks some features. It is NaN if the image lacks all that have weight."""
    squared = known_weight = 0.0
    for k in range(len(vector)):
        if np.isnan(vector[k]):
            squared += target.expected_squares[k]
        else:
            squared += target.weights[k] * (vector[k] - target.point[k]) ** 2
            known_weight += target.weights[k]
    return squared if known_weight > 0 else np.nan


@compiled
def _offer(target: Target, best: Best, image_id: int, squared: float) -> bool:
    """Whether the image is among the best so far."""
    if not squared <= target.bound[0]:  # This is also true of NaN.
        return False
    if len(best) < target.k:
        heapq.heappush(best, (-squared, -image_id))
    elif heapq.heappushpop(best, (-squared, -image_id))[1] == -image_id:
        return False
    if len(best) == target.k:
        target.bound[0] = min(target.bound[0], -best[0][0])
    return True
