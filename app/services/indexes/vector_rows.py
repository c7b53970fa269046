"""How an index of vectors is filled from the database, and kept up to date."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import Column, Connection

from app.errors import Problem
from app.runtime.jobs import Jobs
from app.services.indexes.follower import changes_since, touched
from app.services.indexes.live import IndexFollower, LiveIndex
from app.services.indexes.snapshots import Snapshots
from app.store import revisions
from app.store.database import batches
from app.store.revisions import Changes
from retrieval.metric import Doubles, Ids, Layout
from retrieval.scan.build import Chunk
from retrieval.scan.index import Index

log = logging.getLogger(__name__)
FEW_ROWS = 2048
"""So many are scanned in full, and read from the database, about as fast as through a snapshot."""
MOST_ROWS_IN_MEMORY, MOST_BYTES_IN_MEMORY = 50_000, 64 << 20
"""A larger batch of changes goes from the database straight into a snapshot."""


class VectorIndexer(ABC):
    stamp: Column[int]
    """The column that says when an image's row may have changed."""
    by_direction = False
    empty_until = 0
    """No image had a row at this revision, so those that have not changed since need not be read."""

    def __init__(self, layout: Layout, weights: Doubles, version: str, since: int, jobs: Jobs) -> None:
        self.version = version
        self.since = since
        self._layout = layout
        self._weights = weights
        self._jobs = jobs

    @abstractmethod
    def rows(self, db: Connection, ids: Sequence[int]) -> Chunk:
        """Those of the images that belong in the index, and their rows."""

    def live(self, snapshots: Snapshots) -> LiveIndex[Index]:
        return LiveIndex(self, snapshots, new_follower=partial(_StreamingFollower, self, snapshots))

    def empty(self) -> Index:
        return Index.empty(self._layout.width, by_direction=self.by_direction)

    def read(self, folder: Path) -> Index:
        return Index.read(folder, by_direction=self.by_direction)

    def write(self, index: Index, folder: Path) -> None:
        index.write(folder, self._layout, self._weights)

    def write_changed(self, db: Connection, index: Index, changes: Changes, folder: Path) -> None:
        """Write the index with the changes applied, with only a few of their rows in memory at a time."""
        unchanged = index.without(touched(changes))
        unchanged.write(folder, self._layout, self._weights, self._chunks(db, changes.changed))

    def is_bulk(self, changes: Changes) -> bool:
        return not self._fit_in_memory(len(changes.changed))

    def apply(self, db: Connection, index: Index, changes: Changes) -> Index:
        if not changes.changed:
            return index.without(np.array(changes.removed, np.int64))
        ids, rows = map(np.concatenate, zip(*self._chunks(db, changes.changed), strict=True))
        # An image may have been stamped for another reason, and its row in the snapshot is then still good.
        is_same = index.holds(ids)
        is_same[is_same] = (index.vectors(ids[is_same]).view(np.int32) == rows[is_same].view(np.int32)).all(
            axis=1
        )
        if not is_same.all():
            index = index.updated(ids[~is_same], rows[~is_same])
        return index.without(np.append(np.setdiff1d(changes.changed, ids), changes.removed).astype(np.int64))

    def needs_snapshot(self, index: Index, *, tidy: bool) -> bool:
        if not self._layout.width:
            return False
        is_slow = index.recent_rows > max(FEW_ROWS, len(index) // 64)
        return is_slow or (tidy and index.stale_rows > 0)

    def can_wait(self, index: Index) -> bool:
        """Recent rows are floats in memory, which every search scans in full."""
        return self._fit_in_memory(index.recent_rows)

    def agrees(self, db: Connection, index: Index, settled: Ids, unsettled: Ids) -> bool:
        found = 0
        for batch in batches(settled.tolist()):
            ids, rows = self.rows(db, batch)
            if not (
                index.holds(ids).all() and np.allclose(index.vectors(ids), rows, atol=1e-5, equal_nan=True)
            ):
                return False
            found += len(ids)
        return found == len(np.setdiff1d(index.ids, unsettled))

    def _fit_in_memory(self, count: int) -> bool:
        row_bytes = 4 * self._layout.width
        return not row_bytes or (count <= MOST_ROWS_IN_MEMORY and count * row_bytes <= MOST_BYTES_IN_MEMORY)

    def _chunks(self, db: Connection, ids: Sequence[int]) -> Iterator[Chunk]:
        jobs = self._jobs if len(ids) > 2 * FEW_ROWS else Jobs(())
        with jobs.run("index", "the index", len(ids)) as job:
            for batch in batches(ids):
                yield self.rows(db, batch)
                job.advance(by=len(batch))


class _StreamingFollower(IndexFollower[Index]):
    """Takes in a large batch of changes by way of a new snapshot, so that their floats are never all in memory."""

    def __init__(self, indexer: VectorIndexer, snapshots: Snapshots) -> None:
        super().__init__(indexer, snapshots)
        self._vectors = indexer

    def changes(self, db: Connection, revision: int) -> Changes:
        return changes_since(db, self._vectors.stamp, max(revision, self._vectors.empty_until))

    def apply(self, db: Connection, value: Index, changes: Changes) -> Index:
        indexer = self._vectors
        if not indexer.is_bulk(changes):
            return indexer.apply(db, value, changes)
        with self._snapshots.lock.held(patient=True):
            revision = revisions.head(db).revision
            value, changes = self._newest(db)  # Another process may have done the work meanwhile.
            if indexer.is_bulk(changes):
                try:
                    self._snapshots.publish(
                        indexer.version, revision, partial(indexer.write_changed, db, value, changes)
                    )
                except Problem as problem:
                    log.warning("The index stays in memory for now. %s", problem)
                value, changes = self._newest(db)
        return indexer.apply(db, value, changes)

    def _newest(self, db: Connection) -> tuple[Index, Changes]:
        """The newest snapshot, and what has happened since."""
        index, revision = self.start(db)
        return index, self.changes(db, revision)
