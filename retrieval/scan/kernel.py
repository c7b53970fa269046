"""The exact nearest-neighbour scan: rule rows out by their bytes, and score the few that remain in full."""

import heapq
from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from retrieval.compiled import compiled
from retrieval.metric import Doubles, Floats, Ids, Mask
from retrieval.scan.lanes import BLOCK, add_squares, prefetch
from retrieval.scan.sketch import STRIDE, TILE, Sketch, reach_of, sketch_of
from retrieval.scan.snapshot import Snapshot

OUT_OF_REACH = np.float32(np.nan)
"""Unlike infinity, this sum is not even within the reach of a search that has found nothing yet."""
Best = list[tuple[float, int]]
"""A heap of (−squared distance, −id), so that its first item is the worst result so far."""


class Target(NamedTuple):
    """What a search looks for."""

    point: Doubles
    weights: Doubles
    expected_squares: Doubles
    """What each component adds for an image that lacks it."""
    by_direction: bool
    """Whether each row counts as if it had the length 1."""
    allowed: Mask
    """By id."""
    k: int
    bound: Doubles
    """One squared distance that no result exceeds. Threads share and tighten it; any value that one writes is valid."""


@compiled
def scan_rows(target: Target, ids: Ids, vectors: Floats) -> Best:
    """Score every allowed row in full."""
    best = [(0.0, 0) for _ in range(0)]
    for row in range(len(ids)):
        if target.allowed[ids[row]]:
            _offer(target, best, ids[row], squared_distance(target, vectors[row]))
    return best


@compiled
def scan_tiles(target: Target, snapshot: Snapshot, rows: Mask, tiles: Ids) -> Best:
    """Search the listed tiles, reading as little of each as possible. `rows` must cover every allowed image."""
    best = [(0.0, 0) for _ in range(0)]
    sums, root_weights = np.empty(TILE, np.float32), np.sqrt(target.weights)
    for tile in tiles:
        wanted = rows[tile * TILE : (tile + 1) * TILE]
        if not wanted.any():
            continue
        for lane in range(TILE):
            sums[lane] = np.float32(0) if wanted[lane] else OUT_OF_REACH
        sketch = sketch_of(target.point, root_weights, snapshot.summaries[tile])
        reach = reach_of(sketch, target.bound[0])
        for block in sift(sketch, snapshot.codes[tile], reach, sums):
            for lane in range(block, block + BLOCK):
                if not sums[lane] <= reach:
                    continue
                row, squared = tile * TILE + lane, -1.0
                for at in range(snapshot.starts[row], snapshot.starts[row + 1]):
                    if target.allowed[snapshot.ids[at]]:
                        squared = squared_distance(target, snapshot.vectors[row]) if squared < 0 else squared
                        if not _offer(target, best, snapshot.ids[at], squared):
                            break  # later copies would lose the tie too
                        reach = reach_of(sketch, target.bound[0])
    return best


@compiled
def sift(sketch: Sketch, tile: NDArray[np.uint8], reach: np.float32, sums: Floats) -> Ids:
    """Add the squares of a tile's codes to `sums`. Gives the first row of each block that has a row within reach."""
    codes, places = int(tile.ctypes.data), sketch.places
    blocks = _blocks_within(sums, reach)
    count = len(blocks)
    for start in range(0, len(places), STRIDE):
        now = to_fixed_tuple(places[start:], STRIDE)
        gains = to_fixed_tuple(sketch.gain[start:], STRIDE)
        offsets = to_fixed_tuple(sketch.offset[start:], STRIDE)
        coming = to_fixed_tuple(places[min(start + STRIDE, len(places) - STRIDE) :], STRIDE)
        kept = 0
        for block in blocks[:count]:
            for place in coming:
                prefetch(codes + block + place)
            totals = int(sums.ctypes.data) + block * sums.itemsize
            # The processor could not guess an `if` here, and would stop loading ahead at each wrong guess.
            blocks[kept] = block
            kept += add_squares(totals, codes + block, now, gains, offsets, reach)
        count = kept
        if count == 0:
            break
    return blocks[:count]


@compiled
def _blocks_within(sums: Floats, reach: np.float32) -> Ids:
    blocks, count = np.empty(TILE // BLOCK, np.int64), 0
    for block in range(0, TILE, BLOCK):
        lanes, is_within = sums[block : block + BLOCK], False
        for lane in range(BLOCK):
            is_within |= lanes[lane] <= reach
        blocks[count] = block
        count += is_within
    return blocks[:count]


@compiled
def squared_distance(target: Target, vector: Floats) -> float:
    """It is NaN for an image that lacks every feature that has weight."""
    scale = 1 / _length(vector) if target.by_direction else 1.0
    squared = 0.0
    for k in range(len(vector)):
        gap = vector[k] * scale - target.point[k]
        squared += target.weights[k] * gap * gap if target.weights[k] > 0 else 0.0
    return _squared_distance_with_gaps(target, vector) if np.isnan(squared) else squared


@compiled
def _length(vector: Floats) -> float:
    squared = 0.0
    for k in range(len(vector)):
        squared += np.float64(vector[k]) ** 2
    return float(np.sqrt(squared))


@compiled
def _squared_distance_with_gaps(target: Target, vector: Floats) -> float:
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
