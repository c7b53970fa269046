"""Giving each waiting image its group, and storing the result. A kill loses only the batch in flight."""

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
from app.services.recorded_jobs import recorded
from app.store import copies, images, revisions
from app.store.database import Database, batches
from features.fingerprint import unpack

BATCH = 250
JOB_WORTH_SHOWING = 1000


class Prover:
    """Only one caller at a time may prove, among all the processes of a collection."""

    def __init__(self, database: Database, files: FileStore, extractor: Extractor, jobs: Jobs) -> None:
        self._database, self._files, self._extractor, self._jobs = database, files, extractor, jobs
        self._leaders = Leaders()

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
                jobs = (
                    recorded(self._jobs, self._database) if len(waiting) >= JOB_WORTH_SHOWING else self._jobs
                )
                pictures = StoredPictures(db, self._files, self._extractor)
                with jobs.run("duplicates", "pictures", len(waiting)) as job:
                    for ids in batches(waiting, BATCH):
                        self._place(db, ids, pictures, former_leaders, job)
                waiting = copies.leaderless(db)
        with self._database.writing() as db:
            copies.set_progress(db, revision)

    def _place(
        self, db: Connection, ids: Sequence[int], pictures: StoredPictures, former_leaders: set[int], job: Job
    ) -> None:
        waiting = images.in_order(db, ids)
        records = fingerprints(db, ids)
        spectra = dict(zip(records, unpack(list(records.values()))[1], strict=True))
        batch = Batch(
            db, self._leaders.at(db, revisions.head(db)), pictures, copies.twins(db, ids), former_leaders
        )
        try:
            for image in waiting:
                batch.place(image, spectra.get(image.id))
                job.advance()
            with self._changing() as (writing, stamp):
                batch.store(writing, stamp)
            self._leaders.written = stamp
        except BaseException:
            self._leaders = Leaders()  # They have been told of leaders that were not stored.
            raise

    def _is_present(self, db: Connection, image_id: int) -> bool:
        try:
            return any(self._files.read(image) for image in images.in_order(db, [image_id]))
        except OriginalMissing:
            return False

    @contextmanager
    def _changing(self) -> Iterator[tuple[Connection, int]]:
        with self._database.writing() as db:
            yield db, revisions.advance(db).revision
