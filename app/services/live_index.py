"""The index that queries use: a snapshot, kept up to date, and replaced before it grows slow."""

import logging
import threading
import time

import numpy as np
from sqlalchemy import Connection

from app import metrics
from app.errors import Problem
from app.services.feature_set import FeatureSet, stored_values
from app.services.follower import Follower
from app.services.index_cache import IndexCache
from app.services.progress import Jobs
from app.services.space import Space
from app.store import revisions, tables
from app.store.database import batches
from app.store.revisions import Changes, Head
from retrieval.metric import Floats
from retrieval.scan.index import Index

log = logging.getLogger(__name__)
FEW_ROWS = 2048
"""So many are scanned in full, and read from the database, about as fast as through a snapshot."""


class IndexFollower(Follower[Index]):
    stamp = tables.images.c.values_revision

    def __init__(self, space: Space, cache: IndexCache, jobs: Jobs) -> None:
        super().__init__()
        self.space = space
        self._cache = cache
        self._jobs = jobs

    def start(self, db: Connection) -> tuple[Index, int]:
        return self._cache.read(db, self.space)

    def apply(self, db: Connection, value: Index, changes: Changes) -> Index:
        if changes.changed:
            value = value.updated(np.array(changes.changed), self._vectors(db, changes))
        return value.without(np.array(changes.removed, np.int64))

    def _vectors(self, db: Connection, changes: Changes) -> Floats:
        ids, space = changes.changed, self.space
        vectors = np.empty((len(ids), space.layout.width), np.float32)
        jobs = self._jobs if len(ids) > 2 * FEW_ROWS else Jobs(())
        with jobs.run("index", "the index", len(ids)) as job:
            for batch in batches(ids):
                rows = vectors[job.progress.done : job.progress.done + len(batch)]
                values = stored_values(db, batch, space.descriptors.values())
                rows[:] = space.vectors(values).reshape(
                    rows.shape
                )  # a space may have no features for a while
                job.advance(by=len(batch))
        return vectors


class LiveIndex:
    def __init__(self, cache: IndexCache, features: FeatureSet, jobs: Jobs) -> None:
        self.cache = cache
        self._features = features
        self._jobs = jobs
        self._follower: IndexFollower | None = None
        self._opening = threading.Lock()
        self._next_snapshot = 0.0

    def at(self, db: Connection, head: Head) -> tuple[Space, Index]:
        """When a feature has joined, the former space goes on serving until `maintain` is done."""
        follower = self._serving(head)
        if follower is None:
            with self._opening:
                follower = self._serving(revisions.head(db)) or self._open(db, tidy=False)
        return follower.space, follower.at(db, head)

    def maintain(self, db: Connection, *, tidy: bool = False) -> None:
        """Catch up, and move to a new snapshot if one is due. With `tidy`, no deleted row stays on disk."""
        head = revisions.head(db)
        metrics.INDEX_LAG.set(max(0, head.revision - self._follower.revision) if self._follower else 0)
        space, index = self.at(db, head)
        metrics.INDEX_IMAGES.set(len(index))
        metrics.INDEX_BYTES.set(index.resident_bytes)
        if space is not self._features.space(head) or self._snapshot_due(index, tidy):
            with self._opening:
                self._open(db, tidy)

    def _serving(self, head: Head) -> IndexFollower | None:
        """The follower, unless one of its features is no longer in use."""
        follower = self._follower
        return follower if follower and follower.space.keys <= self._features.space(head).keys else None

    def _snapshot_due(self, index: Index, tidy: bool) -> bool:
        slow = len(index.recent_ids) > max(FEW_ROWS, len(index) // 64)
        worthwhile = slow or (tidy and index.stale_rows > 0)
        return worthwhile and index.recent_vectors.shape[1] > 0 and time.monotonic() >= self._next_snapshot

    def _open(self, db: Connection, tidy: bool) -> IndexFollower:
        space = self._features.space(revisions.head(db))
        follower = IndexFollower(space, self.cache, self._jobs)
        with self.cache.lock():
            index = follower.at(db, revisions.head(db))
            if self._snapshot_due(index, tidy):
                try:
                    self.cache.replace(index, space, follower.revision)
                except Problem as problem:
                    log.warning("The index stays in memory for now. %s", problem)
                    self._next_snapshot = time.monotonic() + 60
                else:
                    follower = IndexFollower(space, self.cache, self._jobs)
                    follower.at(db, revisions.head(db))
            elif not len(index.snapshot.ids):
                self.cache.clear()
        self._follower = follower
        return follower
