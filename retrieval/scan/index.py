"""Exact search over a snapshot and the rows that have changed since."""

import heapq
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np
from numba import config
from numpy.typing import NDArray

from retrieval.metric import Doubles, Floats, Ids, Layout, Mask, Metric
from retrieval.scan.kernel import TILE, Best, Rows, Target, scan_rows, scan_tiles
from retrieval.scan.snapshot import Snapshot

TILES_WORTH_A_THREAD = 16
CHUNK = TILE // 4


class Neighbours(NamedTuple):
    ids: Ids
    distances: Doubles


@dataclass(frozen=True, eq=False)
class Index:
    """Vectors by positive id. An index never changes, so any number of threads may search it."""

    snapshot: Snapshot
    recent_ids: Ids
    """Of the rows after the snapshot's. A row that was replaced or removed has the id 0."""
    recent_vectors: Floats
    """With room to grow, and shared with the index that `updated` returns."""
    rows: NDArray[np.int32]
    """Each id's row, counting on from the snapshot's rows into the recent ones; -1 if it has none."""

    @classmethod
    def over(cls, snapshot: Snapshot) -> Self:
        rows = np.full(snapshot.ids.max(initial=0) + 1, -1, np.int32)
        rows[snapshot.ids] = np.repeat(np.arange(len(snapshot.vectors)), np.diff(snapshot.starts))
        return cls(snapshot, np.empty(0, np.int64), np.empty((0, len(snapshot.low)), np.float32), rows)

    @classmethod
    def of(cls, ids: Ids, vectors: Floats) -> Self:
        return cls.over(Snapshot.empty(vectors.shape[1])).updated(ids, vectors)

    def updated(self, ids: Ids, vectors: Floats) -> Self:
        """This index with rows added or replaced. Only the newest index of a line may be updated."""
        used = len(self.recent_ids)
        store = self.recent_vectors
        if not used:  # no copy, since a rebuild brings every row at once
            store = np.ascontiguousarray(vectors, np.float32)
        else:
            if used + len(ids) > len(store):
                store = np.empty((2 * (used + len(ids)), store.shape[1]), np.float32)
                store[:used] = self.recent_vectors[:used]
            store[used : used + len(ids)] = vectors
        rest = self.without(ids)
        rows = np.pad(rest.rows, (0, max(0, ids.max(initial=0) + 1 - len(rest.rows))), constant_values=-1)
        rows[ids] = len(self.snapshot.vectors) + used + np.arange(len(ids))
        return replace(self, recent_ids=np.append(rest.recent_ids, ids), recent_vectors=store, rows=rows)

    def without(self, ids: Ids) -> Self:
        ids = ids[self.holds(ids)]
        if not len(ids):
            return self
        rows, recent_ids = self.rows.copy(), self.recent_ids.copy()
        recent = rows[ids] - len(self.snapshot.vectors)
        recent_ids[recent[recent >= 0]] = 0
        rows[ids] = -1
        return replace(self, recent_ids=recent_ids, rows=rows)

    @cached_property
    def present(self) -> Mask:
        """By id."""
        return self.rows >= 0

    @cached_property
    def ids(self) -> Ids:
        return np.flatnonzero(self.present)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.present))

    @property
    def stale_rows(self) -> int:
        """Images in the snapshot that were replaced or removed since."""
        return len(self.snapshot.ids) + int(np.count_nonzero(self.recent_ids)) - len(self)

    @property
    def resident_bytes(self) -> int:
        """What every search may touch. The snapshot's floats can stay on disk."""
        snapshot, recent = self.snapshot, self.recent_vectors[: len(self.recent_ids)]
        held = (
            snapshot.ids,
            snapshot.starts,
            snapshot.codes,
            snapshot.centres,
            recent,
            self.rows,
            self.present,
            self.ids,
        )
        return sum(array.nbytes for array in held)

    def holds(self, ids: Ids) -> Mask:
        return self.rows[np.where(ids < len(self.rows), ids, 0)] >= 0

    def vectors(self, ids: Ids) -> Floats:
        """The rows of ids that the index holds."""
        rows = self.rows[ids]
        recent = rows >= len(self.snapshot.vectors)
        vectors = np.empty((len(ids), self.recent_vectors.shape[1]), np.float32)
        vectors[~recent] = self.snapshot.vectors[rows[~recent]]
        vectors[recent] = self.recent_vectors[rows[recent] - len(self.snapshot.vectors)]
        return vectors

    def chunks(self) -> Iterator[Floats]:
        """Every row in order, without copying. `rows` says which of them count, and for whom."""
        for vectors in (self.snapshot.vectors, self.recent_vectors[: len(self.recent_ids)]):
            yield from (vectors[start : start + CHUNK] for start in range(0, len(vectors), CHUNK))

    def sample(self, count: int, excluding: Ids) -> Ids:
        """Up to `count` ids, drawn with a fixed seed."""
        size = min(count + len(excluding), len(self.ids))
        drawn = self.ids[np.random.default_rng(0).choice(len(self.ids), size, replace=False)]
        return drawn[~np.isin(drawn, excluding)][:count]

    def search(
        self, metric: Metric, k: int, allowed: Mask | None = None, max_distance: float = math.inf
    ) -> Neighbours:
        """The exact k nearest, ties by id. `allowed` is by id, and narrows `present`."""
        allowed = self.present.copy() if allowed is None else allowed & self.present
        # A little over, so that a distance that was reported before is still within itself after squaring.
        bound = np.array([max_distance * max_distance * (1 + 1e-12)])
        target = Target(metric.point.astype(np.float64), metric.weights, allowed, k, bound)
        best = scan_rows(target, self.recent_ids, self.recent_vectors)
        allowed[self.recent_ids] = False  # the snapshot may hold their former vectors
        best += self._search_snapshot(target, metric)
        nearest = heapq.nlargest(k, best)
        return Neighbours(
            np.array([-negated_id for _, negated_id in nearest], np.int64),
            np.sqrt([-negated_square for negated_square, _ in nearest]),
        )

    def _search_snapshot(self, target: Target, metric: Metric) -> Best:
        snapshot = self.snapshot
        sketch = snapshot.sketch(metric)
        rows = Rows(snapshot.vectors, snapshot.ids, snapshot.starts)
        tiles = snapshot.nearest_tiles(sketch)
        threads = min(config.NUMBA_NUM_THREADS, 1 + len(tiles) // TILES_WORTH_A_THREAD)

        def share(thread: int) -> Best:
            mine = tiles[thread::threads].copy()
            return scan_tiles(target, sketch, mine, snapshot.codes, rows)

        others = [_scanners().submit(share, thread) for thread in range(1, threads)]
        return share(0) + [item for other in others for item in other.result()]


def compile_scan() -> None:
    """Run both kernels on no rows, so that the first search does not wait for the compiler."""
    layout = Layout(("any",), (1,), np.zeros(1), np.ones(1))
    Index.over(Snapshot.empty(1)).search(Metric(layout, np.zeros(1), np.ones(1), np.ones(1)), 1)


@cache
def _scanners() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(config.NUMBA_NUM_THREADS, thread_name_prefix="scan")
