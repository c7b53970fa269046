"""Kernels for a distance that is spread over several indexes, where each can only give its own part."""

import numpy as np

from retrieval.compiled import compiled
from retrieval.metric import Doubles, Floats, Ids
from retrieval.scan.kernel import Target, sift, squared_distance
from retrieval.scan.lanes import BLOCK
from retrieval.scan.sketch import TILE, reach_of, sketch_of
from retrieval.scan.snapshot import Snapshot


@compiled
def add_least_squares(
    target: Target, snapshot: Snapshot, tiles: Ids, before: Doubles, after: Doubles
) -> None:
    """Write to `after` what `before` holds, plus the least that each image's squared distance here can be.

    Both are by id. An image whose total surely exceeds the target's bound may be left out.
    """
    sums, head_starts = np.empty(TILE, np.float32), np.empty(TILE, np.float32)
    root_weights = np.sqrt(target.weights)
    for tile in tiles:
        sketch = sketch_of(target.point, root_weights, snapshot.summaries[tile])
        reach = reach_of(sketch, target.bound[0])
        starts = snapshot.starts[tile * TILE :]
        for lane in range(TILE):
            least = np.inf
            for at in range(starts[lane], starts[lane + 1]):
                least = min(least, before[snapshot.ids[at]])
            sums[lane] = head_starts[lane] = least / sketch.unit**2
        for block in sift(sketch, snapshot.codes[tile], reach, sums):
            for lane in range(block, block + BLOCK):
                if sums[lane] > reach:
                    continue
                coded = 0.999 * sums[lane] - head_starts[lane]  # Rounding needs room.
                distance = (np.sqrt(coded) - sketch.slack) * sketch.unit if coded > sketch.slack**2 else 0.0
                for at in range(starts[lane], starts[lane + 1]):
                    after[snapshot.ids[at]] = before[snapshot.ids[at]] + distance**2


@compiled
def squares_of_rows(target: Target, vectors: Floats, rows: Ids) -> Doubles:
    squares = np.empty(len(rows))
    for at, row in enumerate(rows):
        squares[at] = squared_distance(target, vectors[row])
    return squares
