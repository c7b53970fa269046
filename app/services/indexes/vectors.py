"""The index of ranking vectors."""

import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from app import metrics
from app.runtime.jobs import Jobs
from app.services.catalogue.catalogue import Catalogue, LiveCatalogue
from app.services.catalogue.space import Space
from app.services.catalogue.values import read_matrices
from app.services.indexes.live import LiveIndex
from app.services.indexes.snapshots import Snapshots
from app.store import revisions
from app.store.database import batches
from app.store.revisions import Changes, Head
from retrieval.metric import Floats
from retrieval.scan.index import Index

FEW_ROWS = 2048
"""So many are scanned in full, and read from the database, about as fast as through a snapshot."""


class VectorIndexer:
    def __init__(self, space: Space, since: int, jobs: Jobs) -> None:
        self.space = space
        self.version = space.version
        self.since = since
        self._jobs = jobs

    def empty(self) -> Index:
        return Index.empty(self.space.layout.width)

    def read(self, folder: Path) -> Index:
        return Index.read(folder)

    def write(self, index: Index, folder: Path) -> None:
        index.write(folder, self.space.layout, self.space.default_weights)

    def apply(self, db: Connection, index: Index, changes: Changes) -> Index:
        if changes.changed:
            index = index.updated(np.array(changes.changed), self._all_vectors(db, changes.changed))
        return index.without(np.array(changes.removed, np.int64))

    def needs_snapshot(self, index: Index, *, tidy: bool) -> bool:
        if not self.space.descriptors:
            return False
        is_slow = index.recent_rows > max(FEW_ROWS, len(index) // 64)
        return is_slow or (tidy and index.stale_rows > 0)

    def agrees(self, db: Connection, index: Index, later: Changes) -> bool:
        unsettled = np.array([*later.changed, *later.removed], np.int64)
        settled = np.setdiff1d(revisions.all_image_ids(db), unsettled).astype(np.int64)
        if not np.array_equal(settled, np.setdiff1d(index.ids, unsettled)):
            return False
        return all(
            np.allclose(index.vectors(np.array(batch)), self._vectors(db, batch), atol=1e-5, equal_nan=True)
            for batch in batches(settled.tolist())
        )

    def _all_vectors(self, db: Connection, ids: Sequence[int]) -> Floats:
        vectors = np.empty((len(ids), self.space.layout.width), np.float32)
        jobs = self._jobs if len(ids) > 2 * FEW_ROWS else Jobs(())
        with jobs.run("index", "the index", len(ids)) as job:
            for batch in batches(ids):
                vectors[job.progress.done : job.progress.done + len(batch)] = self._vectors(db, batch)
                job.advance(by=len(batch))
        return vectors

    def _vectors(self, db: Connection, ids: Sequence[int]) -> Floats:
        vectors = self.space.vectors(read_matrices(db, ids, self.space.descriptors.values()))
        return vectors.reshape(len(ids), self.space.layout.width)  # A space may have no features for a while.


class _Serving(NamedTuple):
    space: Space
    joined_at: dict[str, int]
    """The revision at which each of the space's features became ready, by its key."""
    live: LiveIndex[Index]


class VectorIndex:
    """Follows the catalogue too. When a feature joins, the former space serves until the new one is built."""

    def __init__(self, snapshots: Snapshots, catalogue: LiveCatalogue, jobs: Jobs) -> None:
        self._snapshots = snapshots
        self._catalogue = catalogue
        self._jobs = jobs
        self._serving: _Serving | None = None
        self._switching = threading.Lock()

    def at(self, db: Connection, head: Head, catalogue: Catalogue) -> tuple[Space, Index]:
        serving = self._serving
        if serving is None or not serving.joined_at.items() <= _joined_at(catalogue).items():
            serving = self._switch(db)
        return serving.space, serving.live.at(db, head)

    def maintain(self, db: Connection, head: Head, *, tidy: bool = False) -> None:
        """Catch up, and move to a new space or snapshot if one is due. With `tidy`, no deleted row stays."""
        live = self._switch(db).live
        metrics.INDEX_LAG.set(max(0, head.revision - live.revision))
        live.maintain(db, tidy=tidy)
        index = live.at(db, revisions.head(db))
        metrics.INDEX_IMAGES.set(len(index))
        metrics.INDEX_BYTES.set(index.resident_bytes)

    def faults(self, db: Connection, catalogue: Catalogue) -> Iterator[str]:
        return self._for(catalogue).live.faults(db)

    def _switch(self, db: Connection) -> _Serving:
        """The index of exactly the catalogue's space, opened and up to date."""
        with self._switching:
            # The caller's catalogue may be stale by now, and going back to a former space would cost a rebuild.
            catalogue = self._catalogue.at(db, revisions.head(db))
            current = self._serving
            if current and current.space is catalogue.space and current.joined_at == _joined_at(catalogue):
                return current
            serving = self._for(catalogue)
            serving.live.at(db, revisions.head(db))
            self._serving = serving
            return serving

    def _for(self, catalogue: Catalogue) -> _Serving:
        joined_at = _joined_at(catalogue)
        indexer = VectorIndexer(catalogue.space, max(joined_at.values(), default=0), self._jobs)
        return _Serving(catalogue.space, joined_at, LiveIndex(indexer, self._snapshots))


def _joined_at(catalogue: Catalogue) -> dict[str, int]:
    descriptors = catalogue.space.descriptors.values()
    return {descriptor.key: catalogue.entries[descriptor.name].revision for descriptor in descriptors}
