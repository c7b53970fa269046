"""Filling the gaps in images' features from their files, while searches go on without them."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import TypeVar

from app.errors import Conflict
from app.runtime.extraction import Extractor
from app.runtime.jobs import Job, Jobs, Progress, in_parallel
from app.services.catalogue.catalogue import Catalogue
from app.services.collection import Change, Collection
from app.services.indexes.backfilling import COMMAND_LOCK, WORK_LOCK, is_left_to_a_command
from app.services.maintenance.filling import Attempt, attempt, store
from app.services.recorded_jobs import recorded
from app.store import catalogue, gaps
from app.store.backend import Locked
from features.descriptor import Feature

Item = TypeVar("Item")
BATCH, BATCH_SECONDS = 200, 1
"""Attempts are committed together once there are so many, or once they have taken so long."""
COMMAND_LOCK_WAIT_SECONDS = 2


class _HandedOver(Exception):
    """A command wants to carry on the work."""


def backfill(collection: Collection, extractor: Extractor, jobs: Jobs) -> None:
    """Do what is due for the features that this process has, unless another process is at it."""
    database, current = collection.database, collection.catalogue()
    with database.reading() as db:
        if not _filling(current) and not gaps.any_due(db, [feature.name for feature in current.computed]):
            return
    if is_left_to_a_command(database):
        return
    with suppress(_HandedOver):
        with database.try_lock(WORK_LOCK) as held:
            if not held:
                return
            _fill_gaps(collection, extractor, jobs, gives_way=True)
        collection.maintain_indexes()  # Snapshots have been waiting for the lock's release.


def backfill_by_command(collection: Collection, extractor: Extractor, jobs: Jobs) -> Progress:
    """Take the work over from any service, and try earlier failures again too."""
    database = collection.database
    with ExitStack() as locks:
        try:
            locks.enter_context(database.lock(COMMAND_LOCK, wait=COMMAND_LOCK_WAIT_SECONDS))
        except Locked:
            raise Conflict("Another `lookalike backfill` is running. Let it finish, or stop it.") from None
        locks.enter_context(database.lock(WORK_LOCK))
        with database.writing() as db:
            gaps.retry_now(db)
        return _fill_gaps(collection, extractor, jobs, gives_way=False)


def _fill_gaps(collection: Collection, extractor: Extractor, jobs: Jobs, *, gives_way: bool) -> Progress:
    """A kill loses only the batch in flight."""
    current = collection.catalogue()
    filling = _filling(current)
    with collection.database.reading() as db:
        ids = gaps.due_images(db, [feature.name for feature in current.computed])
    subject = ", ".join(feature.name for feature in filling) or "missing values"
    attempts = in_parallel(partial(attempt, collection, extractor, current.computed), ids, extractor.feeders)
    with recorded(jobs, collection.database).run("backfill", subject, len(ids)) as job:
        for batch in _batches(attempts):
            with collection.changing() as change:
                store(change, [each for each in batch if each])
            _count(job, batch)
            if gives_way and is_left_to_a_command(collection.database):
                raise _HandedOver
        if filling:
            with collection.changing() as change:
                _mark_ready(change, filling)
    return job.progress


def _filling(current: Catalogue) -> list[Feature]:
    return [feature for feature in current.computed if not current.is_ready(feature.name)]


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch, deadline = [], time.monotonic() + BATCH_SECONDS
    for item in items:
        batch.append(item)
        if len(batch) == BATCH or time.monotonic() > deadline:
            yield batch
            batch, deadline = [], time.monotonic() + BATCH_SECONDS
    if batch:
        yield batch


def _count(job: Job, attempts: Sequence[Attempt | None]) -> None:
    for each in attempts:
        if each and each.failures:
            job.fail(each.image.name, min(each.failures.values()))
            job.advance("failed")
        else:
            job.advance("filled")


def _mark_ready(change: Change, filled: Sequence[Feature]) -> None:
    for feature in filled:
        entry = change.catalogue.entries.get(feature.name)
        if entry and entry.version == feature.version and entry.state == "filling":
            catalogue.put(change.db, entry._replace(state="ready", revision=change.revision))
