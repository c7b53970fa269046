"""Giving each waiting image its group, and storing the result. A kill loses only the batch in flight."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection

from app.errors import OriginalMissing
from app.runtime.extraction import Extractor
from app.runtime.jobs import Job, Jobs
from app.services.file_store import FileStore
from app.services.indexes.groups.batch import Batch
from app.services.indexes.groups.leaders import Leaders
from app.services.indexes.groups.pictures import StoredPictures, fingerprints
from app.services.indexes.snapshots import Snapshots
from app.services.recorded_jobs import recorded
from app.store import copies, images, revisions
from app.store.database import Database
from features.fingerprint import unpack

BATCH, BATCH_SECONDS = 250, 3
JOB_WORTH_SHOWING = 1000


class Prover:
    """Only one caller at a time may prove, among all the processes of a collection."""

    def __init__(
        self, database: Database, files: FileStore, extractor: Extractor, jobs: Jobs, snapshots: Snapshots
    ) -> None:
        self._database, self._files, self._extractor, self._jobs = database, files, extractor, jobs
        self._snapshots = snapshots
        self._leaders = Leaders(snapshots)

    def catch_up(self, *, retry: bool) -> None:
        """Compare all that has changed so far. With `retry`, look again for every original that was absent."""
        with self._database.reading() as db:
            revision = revisions.head(db).revision
            returned = [id for id in copies.unread(db, only_changed=not retry) if self._is_present(db, id)]
            if outdated := [*copies.replaced(db), *returned]:
                with self._changing() as (writing, stamp):
                    copies.requeue(writing, outdated, stamp)

            former_leaders: set[int] = set()
            waiting = copies.leaderless(db) + copies.new(db)
            while waiting:
                self._place_all(db, waiting, former_leaders)
                waiting = copies.leaderless(db)
        with self._database.writing() as db:
            copies.set_progress(db, revision)

    def _place_all(self, db: Connection, waiting: Sequence[int], former_leaders: set[int]) -> None:
        jobs = recorded(self._jobs, self._database) if len(waiting) >= JOB_WORTH_SHOWING else self._jobs
        pictures = StoredPictures(db, self._files, self._extractor)
        with jobs.run("duplicates", "pictures", len(waiting)) as job:
            while job.progress.done < len(waiting):
                ids = waiting[job.progress.done : job.progress.done + BATCH]
                leaders = self._leaders.at(db, revisions.head(db))
                batch = Batch(db, leaders, pictures, copies.twins(db, ids), former_leaders)
                try:
                    _fill(db, batch, ids, job)
                    with self._changing() as (writing, stamp):
                        batch.store(writing, stamp)
                except BaseException:
                    # They have been told of leaders that were not stored.
                    self._leaders = Leaders(self._snapshots)
                    raise
                self._leaders.written = stamp

    def _is_present(self, db: Connection, image_id: int) -> bool:
        try:
            return any(self._files.read(image) for image in images.in_order(db, [image_id]))
        except OriginalMissing:
            return False

    @contextmanager
    def _changing(self) -> Iterator[tuple[Connection, int]]:
        with self._database.writing() as db:
            yield db, revisions.advance(db).revision


def _fill(db: Connection, batch: Batch, ids: Sequence[int], job: Job) -> None:
    """Place the images in order, until all are placed or it is time to store them."""
    deadline = time.monotonic() + BATCH_SECONDS
    found, records = images.by_ids(db, ids), fingerprints(db, ids)
    spectra = dict(zip(records, unpack(list(records.values()))[1], strict=True))
    for id in ids:
        if id in found:
            batch.place(found[id], spectra.get(id))
        job.advance()
        if time.monotonic() > deadline:
            return
