"""The inverted index of keypoints."""

import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from app.errors import Unavailable
from app.runtime.jobs import Jobs
from app.services.catalogue.catalogue import Catalogue
from app.services.indexes.live import LiveIndex
from app.services.indexes.snapshots import Snapshots
from app.store import values
from app.store.revisions import Changes, Head
from features.keypoints import FORMAT, KEYPOINTS
from retrieval.blocks import Allocate
from retrieval.matching import segment
from retrieval.matching.index import KeypointIndex
from retrieval.metric import Ids

BATCH = 8192
"""Images that are read and sorted at once."""
FEW_ROWS = 2048
"""So many are read from the database about as fast as a snapshot is checked."""


class KeypointIndexer:
    version = KEYPOINTS.version

    def __init__(self, since: int, allocate: Allocate, jobs: Jobs) -> None:
        self.since = since
        self._allocate = allocate
        self._jobs = jobs

    def empty(self) -> KeypointIndex:
        return KeypointIndex()

    def read(self, folder: Path) -> KeypointIndex:
        return KeypointIndex.read(folder)

    def write(self, index: KeypointIndex, folder: Path) -> None:
        index.write(folder)

    def apply(self, db: Connection, index: KeypointIndex, changes: Changes) -> KeypointIndex:
        jobs = self._jobs if len(changes.changed) > BATCH else Jobs(())
        with jobs.run("index", "the index of keypoints", len(changes.changed)) as job:
            for batch in _batches(changes.changed):
                index = index.updated(np.array(batch), _stored(db, batch), self._allocate)
                job.advance(by=len(batch))
        return index.without(np.array(changes.removed, np.int64))

    def needs_snapshot(self, index: KeypointIndex, *, tidy: bool) -> bool:
        is_slow = index.recent_rows > max(FEW_ROWS, len(index) // 64)
        return is_slow or (tidy and index.stale_rows > 0)

    def can_wait(self, index: KeypointIndex) -> bool:
        return True

    def agrees(self, db: Connection, index: KeypointIndex, settled: Ids, unsettled: Ids) -> bool:
        if not np.array_equal(settled, np.setdiff1d(index.ids, unsettled)):
            return False
        digests = index.digests()
        return all(
            np.array_equal(
                digests[batch], segment.digests(segment.built(np.array(batch), _stored(db, batch)))
            )
            for batch in _batches(settled.tolist())
        )


def _batches(ids: Sequence[int]) -> Iterator[list[int]]:
    return (list(ids[start : start + BATCH]) for start in range(0, len(ids), BATCH))


def _stored(db: Connection, ids: Sequence[int]) -> list[segment.Stored]:
    """An image whose keypoints could not be extracted has none."""
    found = {
        image_id: data for image_id, _, data in values.read(db, ids, {KEYPOINTS.name: KEYPOINTS.version})
    }
    return [np.frombuffer(found.get(image_id, b""), FORMAT) for image_id in ids]


class Keypoints:
    """Follows the catalogue too. There is no index until every image has been given keypoints."""

    def __init__(self, snapshots: Snapshots, allocate: Allocate, jobs: Jobs) -> None:
        self._snapshots = snapshots
        self._allocate = allocate
        self._jobs = jobs
        self._live: LiveIndex[KeypointIndex] | None = None
        self._switching = threading.Lock()

    def at(self, db: Connection, head: Head, catalogue: Catalogue) -> KeypointIndex:
        if not catalogue.is_ready(KEYPOINTS.name):
            raise Unavailable(
                "Matches can be found once every image has keypoints. See GET /status for progress."
            )
        return self._for(catalogue).at(db, head)

    def maintain(self, db: Connection, catalogue: Catalogue, *, tidy: bool) -> None:
        if catalogue.is_ready(KEYPOINTS.name):
            self._for(catalogue).maintain(db, tidy=tidy)

    def faults(self, db: Connection, catalogue: Catalogue) -> Iterator[str]:
        if catalogue.is_ready(KEYPOINTS.name):
            yield from self._for(catalogue).faults(db)

    def _for(self, catalogue: Catalogue) -> LiveIndex[KeypointIndex]:
        since = catalogue.entries[KEYPOINTS.name].revision
        with self._switching:
            if self._live is None or self._live.indexer.since != since:
                self._live = LiveIndex(KeypointIndexer(since, self._allocate, self._jobs), self._snapshots)
            return self._live
