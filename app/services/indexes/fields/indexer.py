"""Keeping the index of fields up to date, and on disk."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from app.runtime.jobs import Jobs
from app.services.indexes.fields.naming import image_terms
from app.services.indexes.live import IndexFollower, LiveIndex
from app.services.indexes.snapshots import Snapshots
from app.store import images
from app.store.database import batches
from app.store.revisions import Changes
from app.store.tables.images import images as table
from retrieval.filters.index import TermIndex
from retrieval.filters.segment import EMPTY, Segment, merged
from retrieval.metric import Ids

FEW_IMAGES = 1024
"""So many are read from the database in about the time that a command takes to open a snapshot."""
SEGMENT_IMAGES = 8192
"""So many are held as Python objects at once."""


class FieldIndexer:
    version = "fields-1"
    since = 0

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs

    def empty(self) -> TermIndex:
        return TermIndex()

    def read(self, folder: Path) -> TermIndex:
        return TermIndex.read(folder)

    def write(self, index: TermIndex, folder: Path) -> None:
        index.write(folder)

    def apply(self, db: Connection, index: TermIndex, changes: Changes) -> TermIndex:
        ids = [*changes.changed, *changes.removed]
        jobs = self._jobs if len(ids) > SEGMENT_IMAGES else Jobs(())
        with jobs.run("index", "the filters", len(ids)) as job:
            for batch in batches(ids, SEGMENT_IMAGES):
                index = index.updated(_terms(db, batch))
                job.advance(by=len(batch))
        return index

    def needs_snapshot(self, index: TermIndex, *, tidy: bool) -> bool:
        starts_slowly = index.recent_images > max(FEW_IMAGES, len(index.snapshot.covered) // 64)
        return starts_slowly or (tidy and index.is_stale)

    def agrees(self, db: Connection, index: TermIndex, settled: Ids, unsettled: Ids) -> bool:
        """It compares all ids, and the terms of a sample. The checksums have vouched for the files themselves."""
        if not np.array_equal(settled, np.setdiff1d(index.snapshot.covered, unsettled)):
            return False
        sample = settled[:: 1 + len(settled) // SEGMENT_IMAGES]
        sampled = np.zeros(index.size, bool)
        sampled[sample] = True
        held = Segment(merged(index.snapshot, sampled, EMPTY), sample).arrays
        right = Segment.of(_terms(db, sample.tolist())).arrays
        return all(np.array_equal(held[name], right[name]) for name in right)


class FieldFollower(IndexFollower[TermIndex]):
    stamp = table.c.revision  # Any change to an image may change a field.


def live_fields(snapshots: Snapshots, jobs: Jobs) -> LiveIndex[TermIndex]:
    indexer = FieldIndexer(jobs)
    return LiveIndex(indexer, snapshots, partial(FieldFollower, indexer, snapshots))


def _terms(db: Connection, ids: Sequence[int]) -> dict[int, Iterable[bytes]]:
    """An image that is gone has none."""
    found = images.by_ids(db, ids)
    return {image_id: image_terms(found[image_id]) if image_id in found else () for image_id in ids}
