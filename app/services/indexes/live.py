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
from app.services.indexes import backfilling
from app.services.indexes.follower import Follower, touched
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

    def can_wait(self, index: Index) -> bool:
        """Whether the index stays small and quick enough if its snapshot is put off until a backfill ends."""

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
        return self._opened(db).at(db, head)

    def maintain(self, db: Connection, *, tidy: bool = False) -> None:
        """Catch up, and move to a new snapshot if one is due. Searches go on meanwhile."""
        if self._is_due(db, self._opened(db), tidy):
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
            unsettled = touched(self._new_follower().changes(db, revision))
            settled = np.setdiff1d(revisions.all_image_ids(db), unsettled).astype(np.int64)
            if not self.indexer.agrees(db, index, settled, unsettled):
                yield f"The snapshot {path.name} disagrees with the database."

    def _opened(self, db: Connection) -> "IndexFollower[Index]":
        if self._follower:
            return self._follower
        with self._opening:
            return self._follower or self._open(db, tidy=False)

    def _is_due(self, db: Connection, follower: "IndexFollower[Index]", tidy: bool) -> bool:
        """Catch up, and say whether to write a snapshot now."""
        index = follower.at(db, revisions.head(db))
        if not self.indexer.needs_snapshot(index, tidy=tidy) or time.monotonic() < self._next_attempt:
            return False
        if tidy and revisions.removed_since(db, follower.snapshot_revision or 0):
            return True
        # A backfill changes image after image, and would outdate one snapshot after another.
        return not (self.indexer.can_wait(index) and backfilling.is_under_way(self._snapshots.database))

    def _open(self, db: Connection, tidy: bool) -> "IndexFollower[Index]":
        """Start from the newest snapshot, which another process may have written, and replace it if need be."""
        follower = self._new_follower()
        must_build = not self._snapshots.trusted(db, self.indexer.version, self.indexer.since)
        with self._snapshots.lock.held(patient=must_build and not self._follower) as may_write:
            if self._follower and not may_write:
                return self._follower
            if self._is_due(db, follower, tidy) and may_write and self._publish(db, follower):
                follower = self._new_follower()  # The former is freed first, since it may be as large.
                follower.at(db, revisions.head(db))
            if may_write and follower.snapshot_revision is None:
                self._snapshots.clear()
        self._follower = follower
        return follower

    def _publish(self, db: Connection, follower: "IndexFollower[Index]") -> bool:
        index = follower.at(db, revisions.head(db))
        if not len(index):
            self._snapshots.clear()
            return True
        try:
            self._snapshots.publish(
                self.indexer.version, follower.revision, partial(self.indexer.write, index)
            )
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
        self.snapshot_revision: int | None = None
        """That of the snapshot that it started from, if any."""

    def start(self, db: Connection) -> tuple[Index, int]:
        for revision, path in self._snapshots.trusted(db, self._indexer.version, self._indexer.since):
            try:
                index = self._indexer.read(path)
            except DamagedSnapshot as error:
                log.warning("Rebuilding the index, since its snapshot %s.", error)
            else:
                self.snapshot_revision = revision
                return index, revision
        return self._indexer.empty(), 0

    def apply(self, db: Connection, value: Index, changes: Changes) -> Index:
        return self._indexer.apply(db, value, changes)
