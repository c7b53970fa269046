"""Exact search over a snapshot and the rows that have changed since."""

import heapq
import math
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numba import config
from numpy.typing import NDArray

from retrieval.metric import Doubles, Floats, Ids, Layout, Mask, Metric
from retrieval.scan.bounds import add_least_squares, squares_of_rows
from retrieval.scan.build import Chunk, write_snapshot
from retrieval.scan.kernel import Target, scan_rows, scan_tiles
from retrieval.scan.placement import Placement
from retrieval.scan.sharing import share_out
from retrieval.scan.sketch import TILE
from retrieval.scan.snapshot import Snapshot

CHUNK = TILE // 4
NARROW = 1 / 16
"""A filter that passes less than this share of the images is worth translating into rows."""


class Neighbours(NamedTuple):
    ids: Ids
    distances: Doubles


@dataclass(frozen=True, eq=False)
class Index:
    """Vectors by positive id. An index never changes, so any number of threads may search it.

    Callers deal only in ids, masks by id and metrics. How the rows are laid out is private.
    """

    _snapshot: Snapshot
    _recent_ids: Ids
    """Of the rows after the snapshot's. A row that was replaced or removed has the id 0."""
    _recent_vectors: Floats
    """With room to grow, and shared with the index that `updated` returns."""
    _rows: NDArray[np.int32]
    """Each id's row, counting on from the snapshot's rows into the recent ones; -1 if it has none."""
    by_direction: bool = False
    """Whether distances are those of the rows scaled to length 1. No row may then be zero, or hold NaN."""

    @classmethod
    def empty(cls, width: int, *, by_direction: bool = False) -> Self:
        return cls._over(Snapshot.empty(width), by_direction)

    @classmethod
    def read(cls, folder: Path, *, by_direction: bool = False) -> Self:
        """Map the snapshot in a folder. Raises DamagedSnapshot."""
        return cls._over(Snapshot.read(folder), by_direction)

    @classmethod
    def _over(cls, snapshot: Snapshot, by_direction: bool) -> Self:
        rows = np.full(snapshot.ids.max(initial=0) + 1, -1, np.int32)
        rows[snapshot.ids] = np.repeat(np.arange(len(snapshot.vectors)), np.diff(snapshot.starts))
        no_vectors = np.empty((0, snapshot.vectors.shape[1]), np.float32)
        return cls(snapshot, np.empty(0, np.int64), no_vectors, rows, by_direction)

    @classmethod
    def of(cls, ids: Ids, vectors: Floats, *, by_direction: bool = False) -> Self:
        return cls.empty(vectors.shape[1], by_direction=by_direction).updated(ids, vectors)

    def write(
        self, folder: Path, layout: Layout, feature_weights: Doubles, more: Iterable[Chunk] = ()
    ) -> None:
        """Write all rows, and those of `more` images, as a snapshot that suits searches with about these weights."""
        chunks, weights = chain(self._chunks(), more), layout.spread(feature_weights)
        write_snapshot(folder, chunks, weights, layout.mean, by_direction=self.by_direction)

    def _chunks(self) -> Iterator[Chunk]:
        """In the order of the rows, so that the snapshot's file is read from end to end."""
        ids = self.ids[np.argsort(self._rows[self.ids])]
        for start in range(0, len(ids), CHUNK):
            yield ids[start : start + CHUNK], self.vectors(ids[start : start + CHUNK])

    def updated(self, ids: Ids, vectors: Floats) -> Self:
        """This index with rows added or replaced.

        The result writes into spare room that it shares with this index. So make the next update on the
        result: a second update of this index would overwrite the result's rows.
        """
        used = len(self._recent_ids)
        store = self._recent_vectors
        if not used:  # No copy is made, since the first update may bring many rows.
            store = np.ascontiguousarray(vectors, np.float32)
        else:
            if used + len(ids) > len(store):
                store = np.empty((2 * (used + len(ids)), store.shape[1]), np.float32)
                store[:used] = self._recent_vectors[:used]
            store[used : used + len(ids)] = vectors
        rest = self.without(ids)
        rows = np.pad(rest._rows, (0, max(0, ids.max(initial=0) + 1 - len(rest._rows))), constant_values=-1)
        rows[ids] = len(self._snapshot.vectors) + used + np.arange(len(ids))
        return replace(self, _recent_ids=np.append(rest._recent_ids, ids), _recent_vectors=store, _rows=rows)

    def without(self, ids: Ids) -> Self:
        ids = ids[self.holds(ids)]
        if not len(ids):
            return self
        rows, recent_ids = self._rows.copy(), self._recent_ids.copy()
        recent = rows[ids] - len(self._snapshot.vectors)
        recent_ids[recent[recent >= 0]] = 0
        rows[ids] = -1
        return replace(self, _recent_ids=recent_ids, _rows=rows)

    @cached_property
    def present(self) -> Mask:
        """By id."""
        return self._rows >= 0

    @cached_property
    def ids(self) -> Ids:
        return np.flatnonzero(self.present)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.present))

    @property
    def recent_rows(self) -> int:
        """Rows that are not in the snapshot, and so are scanned in full."""
        return len(self._recent_ids)

    @property
    def stale_rows(self) -> int:
        """Images in the snapshot that were replaced or removed since."""
        return len(self._snapshot.ids) + int(np.count_nonzero(self._recent_ids)) - len(self)

    @property
    def resident_bytes(self) -> int:
        """What every search may touch. The snapshot's floats can stay on disk."""
        snapshot, recent = self._snapshot, self._recent_vectors[: len(self._recent_ids)]
        held = (
            snapshot.ids,
            snapshot.starts,
            snapshot.codes,
            snapshot.summaries,
            recent,
            self._rows,
            self.present,
            self.ids,
        )
        return sum(array.nbytes for array in held)

    def placement(self) -> Placement:
        return Placement(weakref.ref(self._snapshot.ids), self._rows)

    def holds(self, ids: Ids) -> Mask:
        return self._rows[np.where(ids < len(self._rows), ids, 0)] >= 0

    def vectors(self, ids: Ids) -> Floats:
        """The rows of ids that the index holds."""
        rows = self._rows[ids]
        recent = rows >= len(self._snapshot.vectors)
        vectors = np.empty((len(ids), self._recent_vectors.shape[1]), np.float32)
        vectors[~recent] = self._snapshot.vectors[rows[~recent]]
        vectors[recent] = self._recent_vectors[rows[recent] - len(self._snapshot.vectors)]
        return vectors

    def parts(self, metric: Metric, ids: Ids) -> Doubles:
        """Each feature's part of the images' squared distances, shape (ids, features)."""
        return metric.parts(self.vectors(ids))

    def scores(self, score: Callable[[Floats], Doubles]) -> Doubles:
        """What a function of vectors gives for every image, by id. It is NaN for an id that has no image."""
        chunks = (
            vectors[start : start + CHUNK]
            for vectors in (self._snapshot.vectors, self._recent_vectors[: len(self._recent_ids)])
            for start in range(0, len(vectors), CHUNK)
        )
        # The scanners' own pool is not used, as searches would wait behind this long queue.
        with ThreadPoolExecutor(config.NUMBA_NUM_THREADS) as pool:
            by_row = np.concatenate([*pool.map(score, chunks), [np.nan]])
        return np.asarray(by_row[self._rows])  # The row -1 is the NaN at the end.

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
        target = self._target(metric, squared_limit(max_distance), allowed, k)
        best = scan_rows(target, self._recent_ids, self._recent_vectors)
        allowed[self._recent_ids] = False  # the snapshot may hold their former vectors
        scan = partial(scan_tiles, target, self._snapshot, self._rows_worth_reading(allowed))
        for found in share_out(target, self._snapshot, scan):
            best += found
        nearest = heapq.nlargest(k, best)
        return Neighbours(
            np.array([-negated_id for _, negated_id in nearest], np.int64),
            np.sqrt([-negated_square for negated_square, _ in nearest]),
        )

    def _rows_worth_reading(self, allowed: Mask) -> Mask:
        """By row of the snapshot. Under a narrow filter the k-th best lies far off, so distance rules out little."""
        is_narrow = np.count_nonzero(allowed) < NARROW * len(self._snapshot.ids)
        rows = np.full(len(self._snapshot.vectors), not is_narrow)
        if is_narrow:
            rows[self._rows[np.flatnonzero(allowed)]] = True
        return rows

    def squares(self, metric: Metric, ids: Ids) -> Doubles:
        """The squared distances of images. One that is absent, or lacks all features that have weight, gets NaN."""
        target, in_snapshot = self._target(metric), len(self._snapshot.vectors)
        rows = self._rows[np.where(ids < len(self._rows), ids, 0)].astype(np.int64)
        older, recent = (rows >= 0) & (rows < in_snapshot), rows >= in_snapshot
        squares = np.full(len(ids), np.nan)
        squares[older] = squares_of_rows(target, self._snapshot.vectors, rows[older])
        squares[recent] = squares_of_rows(target, self._recent_vectors, rows[recent] - in_snapshot)
        return squares

    def add_least_squares(self, metric: Metric, before: Doubles, limit: float) -> Doubles:
        """By id, `before` plus the least that each image's squared distance can be, going by the bytes alone.

        A total that is surely over `limit` may be infinite. An absent image gets the average squared distance.
        """
        target, size = self._target(metric, limit), len(before)
        before = np.pad(before, (0, max(0, len(self._rows) - size)), constant_values=np.inf)
        after = np.full(len(before), np.inf)
        share_out(
            target,
            self._snapshot,
            lambda tiles: add_least_squares(target, self._snapshot, tiles, before, after),
        )
        average = metric.expected_squares.sum()
        np.add(
            before,
            average,
            out=after,
            where=np.pad(~self.present, (0, len(before) - len(self._rows)), constant_values=True),
        )
        recent = self._recent_ids
        after[recent] = before[recent] + np.nan_to_num(self.squares(metric, recent), nan=average)
        return after[:size]

    def _target(
        self, metric: Metric, limit: float = math.inf, allowed: Mask | None = None, k: int = 0
    ) -> Target:
        allowed = self.present if allowed is None else allowed
        point, bound = metric.point.astype(np.float64), np.array([limit])
        return Target(point, metric.weights, metric.expected_squares, self.by_direction, allowed, k, bound)


def squared_limit(max_distance: float) -> float:
    """A little over the square, so that a distance that was reported before is still within itself."""
    return max_distance * max_distance * (1 + 1e-12)


def compile_scan() -> None:
    """Run both kernels on no rows, so that the first search does not wait for the compiler."""
    layout = Layout(("any",), (1,), np.zeros(1), np.ones(1))
    Index.empty(1).search(Metric(layout, np.zeros(1), np.ones(1), np.ones(1)), 1)
