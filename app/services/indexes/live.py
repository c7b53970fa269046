"""An index that starts from a snapshot, follows revisions, and moves to a new snapshot before it grows slow."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sized
from functools import partial
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import numpy as np
from sqlalchemy import Connection

from app.errors import Problem
from app.services.indexes.follower import Follower
from app.services.indexes.snapshots import Snapshots
from app.store import revisions
from app.store.revisions import Changes, Head
from app.store.tables.images import images
from retrieval.metric import Ids
from retrieval.scan.snapshot import DamagedSnapshot

log = logging.getLogger(__name__)
Index = TypeVar("Index", bound=Sized)
SECONDS_AFTER_A_FAILURE = 60


class Indexer(Protocol[Index]):
    """All that is particular to one kind of index. An index is immutable, and its length is its image count."""

    version: str
    """It changes with anything that changes what a snapshot holds. It has no dot."""
    since: int
    """The revision at which the index's features last changed in the catalogue."""

    def empty(self) -> Index: ...

    def read(self, folder: Path) -> Index:
        """Raises DamagedSnapshot."""

    def write(self, index: Index, folder: Path) -> None: ...

    def apply(self, db: Connection, index: Index, changes: Changes) -> Index: ...

    def needs_snapshot(self, index: Index, *, tidy: bool) -> bool:
        """Whether the index has grown slow or, with `tidy`, whether its snapshot holds a deleted image."""

    def agrees(self, db: Connection, index: Index, settled: Ids, unsettled: Ids) -> bool:
        """Whether the index holds just the `settled` images, as the database has them.

        The `unsettled` ones have changed since the snapshot, and may be there or not.
        """


class LiveIndex(Generic[Index]):
    def __init__(
        self,
        indexer: Indexer[Index],
        snapshots: Snapshots,
        new_follower: "Callable[[], IndexFollower[Index]] | None" = None,
    ) -> None:
        self.indexer = indexer
        self._snapshots = snapshots
        self._new_follower = new_follower or partial(IndexFollower, indexer, snapshots)
        self._follower: IndexFollower[Index] | None = None
        self._opening = threading.Lock()
        self._next_attempt = 0.0

    @property
    def revision(self) -> int:
        return self._follower.revision if self._follower else 0

    def at(self, db: Connection, head: Head) -> Index:
        """The index with every change up to `head`."""
        follower = self._follower
        if follower is None:
            with self._opening:
                follower = self._follower or self._open(db, tidy=False)
        return follower.at(db, head)

    def maintain(self, db: Connection, *, tidy: bool = False) -> None:
        """Catch up, and move to a new snapshot if one is due. Searches go on meanwhile."""
        if self._is_due(self.at(db, revisions.head(db)), tidy):
            with self._opening:
                self._open(db, tidy)

    def faults(self, db: Connection) -> Iterator[str]:
        """What is wrong with the snapshots on disk. `db` must be frozen."""
        for revision, path in self._snapshots.trusted(db, self.indexer.version, self.indexer.since):
            try:
                index = self.indexer.read(path)
            except DamagedSnapshot as error:
                if path.exists():  # Otherwise the service has just replaced it.
                    yield f"The snapshot {error}."
                continue
            later = self._new_follower().changes(db, revision)
            unsettled = np.array([*later.changed, *later.removed], np.int64)
            settled = np.setdiff1d(revisions.all_image_ids(db), unsettled).astype(np.int64)
            if not self.indexer.agrees(db, index, settled, unsettled):
                yield f"The snapshot {path.name} disagrees with the database."

    def _is_due(self, index: Index, tidy: bool) -> bool:
        return self.indexer.needs_snapshot(index, tidy=tidy) and time.monotonic() >= self._next_attempt

    def _open(self, db: Connection, tidy: bool) -> "IndexFollower[Index]":
        """Start from the newest snapshot, which another process may have written, and replace it if need be."""
        follower = self._new_follower()
        with self._snapshots.lock() as may_write:
            if self._follower and not may_write:
                return self._follower
            index = follower.at(db, revisions.head(db))
            if may_write and self._is_due(index, tidy) and self._publish(index, follower.revision):
                follower = self._new_follower()
                follower.at(db, revisions.head(db))
            if may_write and not follower.has_snapshot:
                self._snapshots.clear()
        self._follower = follower
        return follower

    def _publish(self, index: Index, revision: int) -> bool:
        if not len(index):
            self._snapshots.clear()
            return True
        try:
            self._snapshots.publish(self.indexer.version, revision, partial(self.indexer.write, index))
        except Problem as problem:
            log.warning("The index stays in memory for now. %s", problem)
            self._next_attempt = time.monotonic() + SECONDS_AFTER_A_FAILURE
            return False
        return True


class IndexFollower(Follower[Index]):
    stamp = images.c.values_revision

    def __init__(self, indexer: Indexer[Index], snapshots: Snapshots) -> None:
        super().__init__()
        self._indexer = indexer
        self._snapshots = snapshots
        self.has_snapshot = False

    def start(self, db: Connection) -> tuple[Index, int]:
        for revision, path in self._snapshots.trusted(db, self._indexer.version, self._indexer.since):
            try:
                index = self._indexer.read(path)
            except DamagedSnapshot as error:
                log.warning("Rebuilding the index, since its snapshot %s.", error)
            else:
                self.has_snapshot = True
                return index, revision
        return self._indexer.empty(), 0

    def apply(self, db: Connection, value: Index, changes: Changes) -> Index:
        return self._indexer.apply(db, value, changes)
