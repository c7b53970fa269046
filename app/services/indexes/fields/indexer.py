"""Keeping the index of fields up to date, and on disk."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from app.runtime.jobs import Jobs
from app.services.indexes.fields.naming import NUMBERING, image_terms
from app.services.indexes.follower import touched
from app.services.indexes.live import IndexFollower, LiveIndex
from app.services.indexes.snapshots import Snapshots
from app.store import images
from app.store.revisions import Changes
from app.store.tables.images import images as table
from retrieval.blocks import Allocate
from retrieval.filters.index import TermIndex
from retrieval.filters.segment import EMPTY, Segment, merged
from retrieval.metric import Ids

FEW_IMAGES = 1024
"""So many are read from the database in about the time that a command takes to open a snapshot."""
SEGMENT_IMAGES, SEGMENT_BYTES = 8192, 4 * 2**20
"""The terms of so many images are held as Python objects at once, or of fewer if they have so many bytes."""
ROWS_AT_ONCE = 250
"""Even with the largest metadata that is allowed, so many take little memory."""


class FieldIndexer:
    version = f"fields-2-{NUMBERING}"
    since = 0

    def __init__(self, allocate: Allocate, jobs: Jobs) -> None:
        self._allocate = allocate
        self._jobs = jobs

    def empty(self) -> TermIndex:
        return TermIndex()

    def read(self, folder: Path) -> TermIndex:
        return TermIndex.read(folder)

    def write(self, index: TermIndex, folder: Path) -> None:
        index.write(folder)

    def apply(self, db: Connection, index: TermIndex, changes: Changes) -> TermIndex:
        ids = touched(changes)
        jobs = self._jobs if len(ids) > SEGMENT_IMAGES else Jobs(())
        with jobs.run("index", "the filters", len(ids)) as job:
            for terms_by_id in _in_segments(_terms(db, ids)):
                index = index.updated(terms_by_id, self._allocate)
                job.advance(by=len(terms_by_id))
        return index

    def needs_snapshot(self, index: TermIndex, *, tidy: bool) -> bool:
        starts_slowly = index.recent_images > max(FEW_IMAGES, len(index.snapshot.covered) // 64)
        return starts_slowly or (tidy and index.is_stale)

    def can_wait(self, index: TermIndex) -> bool:
        return True

    def agrees(self, db: Connection, index: TermIndex, settled: Ids, unsettled: Ids) -> bool:
        """It compares all ids, and the terms of a sample. The checksums have vouched for the files themselves."""
        if not np.array_equal(settled, np.setdiff1d(index.snapshot.covered, unsettled)):
            return False
        sample = settled[:: 1 + len(settled) // SEGMENT_IMAGES]
        sampled = np.zeros(index.size, bool)
        sampled[sample] = True
        held = Segment(merged(index.snapshot, sampled, EMPTY), sample).arrays
        right = Segment.of(dict(_terms(db, sample))).arrays
        return all(np.array_equal(held[name], right[name]) for name in right)


class FieldFollower(IndexFollower[TermIndex]):
    stamp = table.c.revision  # Any change to an image may change a field.


def live_fields(snapshots: Snapshots, allocate: Allocate, jobs: Jobs) -> LiveIndex[TermIndex]:
    indexer = FieldIndexer(allocate, jobs)
    return LiveIndex(indexer, snapshots, partial(FieldFollower, indexer, snapshots))


def _terms(db: Connection, ids: Ids) -> Iterator[tuple[int, list[bytes]]]:
    """Each image's id and terms. An image that is gone has none."""
    for start in range(0, len(ids), ROWS_AT_ONCE):
        batch = ids[start : start + ROWS_AT_ONCE].tolist()
        found = images.by_ids(db, batch)
        for image_id in batch:
            yield image_id, image_terms(found[image_id]) if image_id in found else []


def _in_segments(terms: Iterable[tuple[int, list[bytes]]]) -> Iterator[dict[int, list[bytes]]]:
    segment, size = {}, 0
    for image_id, of_image in terms:
        segment[image_id] = of_image
        size += sum(map(len, of_image))
        if len(segment) == SEGMENT_IMAGES or size >= SEGMENT_BYTES:
            yield segment
            segment, size = {}, 0
    if segment:
        yield segment
