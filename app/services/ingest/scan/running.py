"""A scan from its start to its end. It is safe to repeat, to interrupt, and to run beside another."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple, TypeVar

from app.errors import Damaged, Overloaded, Problem, StorageFull, TooLarge, Unavailable, Unsupported
from app.runtime.extraction import Extractor
from app.runtime.jobs import Jobs, Progress, Stopping, in_parallel
from app.services.collection import Collection
from app.services.images import editing
from app.services.images.details import Patch
from app.services.ingest.scan import reading as files
from app.services.ingest.scan.copying import mend_lost_copies
from app.services.ingest.scan.intake import Intake
from app.services.ingest.scan.plan import Reading
from app.services.ingest.scan.reconciling import Reconciled, reconcile
from app.services.ingest.scan.scope import Options, Scope
from app.services.ingest.scan.tally import Tally
from app.services.ingest.skipping import last_part
from app.services.ingest.walking import Found
from app.services.shapes import path_as_text
from app.store import images, refusals, sources
from app.store.database import batches
from app.store.refusals import Refusal
from app.store.tables.images import images as image_table

log = logging.getLogger(__name__)
Result = TypeVar("Result")
OUTAGE_SECONDS = 30
"""How long a command waits for a database that restarts, or a disk that is full. A service waits for ever."""


class Scanned(NamedTuple):
    progress: Progress
    postponed: dict[bytes, float]
    survey_seconds: float
    """How long it took to find out what had changed."""


class Skipped(NamedTuple):
    kind: str
    reason: str


class Postponed(NamedTuple):
    seconds: float


def scan(collection: Collection, extractor: Extractor, jobs: Jobs, scope: Scope, options: Options) -> Scanned:
    patiently = partial(_patiently, jobs, options)
    shown = dict.fromkeys(scope.root_of(start) or start for start in scope.starts)
    with jobs.run("import", ", ".join(path_as_text(last_part(root)) for root in list(shown)[:3]), 0) as job:
        tally = Tally(job, scope)
        began = time.monotonic()
        reconciled: Reconciled = patiently(partial(reconcile, collection, scope, options, tally))
        survey_seconds = time.monotonic() - began

        intake = Intake(collection, extractor, scope, options)
        outcomes = in_parallel(
            lambda reading: patiently(partial(_take, intake, reading)), reconciled.readings, extractor.feeders
        )
        with _remembering(collection, options) as remember:
            for outcome, reading in zip(outcomes, reconciled.readings, strict=True):
                for found in reading.paths:
                    if found.path in reconciled.listing.files:
                        _count(tally, found, outcome if found is reading.paths[0] else _for_a_link(outcome))
                        if isinstance(outcome, Refusal):
                            remember(outcome._replace(path=found.path))
        if not (options.routine or options.dry_run):
            patiently(partial(mend_lost_copies, collection, scope, reconciled.listing, tally))
        if options.tags and not options.dry_run:
            patiently(partial(_tag, collection, scope, reconciled, options.tags))
    return Scanned(job.progress, tally.postponed, survey_seconds)


def _take(intake: Intake, reading: Reading) -> str | Refusal | Skipped | Postponed:
    found, watched_since = reading.paths[0], intake.options.watched_since_ns
    is_service = watched_since is not None
    unfinished = Skipped("being written", "It is still being written. Add it again once it is complete.")
    if intake.options.routine and files.seconds_unchanged(found) < files.SETTLING_SECONDS:
        return Postponed(files.SETTLING_SECONDS - files.seconds_unchanged(found))
    try:
        return intake.take(reading)
    except files.StillChanging:
        return Postponed(files.SETTLING_SECONDS) if is_service else unfinished
    except OSError as error:
        if is_service and isinstance(error, FileNotFoundError):
            return Postponed(0)
        return Skipped("unreadable", f"It cannot be read ({error.strerror}).")
    except (Unsupported, Damaged, TooLarge) as problem:
        refusal = files.refusal(found, problem)
        if refusal.reason and files.may_be_incomplete(found, watched_since):
            return Postponed(files.STALL_SECONDS) if is_service else unfinished
        return refusal


def _for_a_link(outcome: str | Refusal | Skipped | Postponed) -> str | Refusal | Skipped | Postponed:
    return "known" if outcome in ("added", "updated") else outcome


def _count(tally: Tally, found: Found, outcome: str | Refusal | Skipped | Postponed) -> None:
    if isinstance(outcome, str):
        tally.count(outcome)
    elif isinstance(outcome, Postponed):
        tally.postpone(found.path, outcome.seconds)
    else:
        tally.skip(found.path, outcome.kind, outcome.reason)


@contextmanager
def _remembering(collection: Collection, options: Options) -> Iterator[Callable[[Refusal], None]]:
    """Refusals are written many at a time. Losing some only means that their files are read again."""
    unwritten: list[Refusal] = []

    def write() -> None:
        if unwritten and not options.dry_run:
            with suppress(Problem), collection.database.writing() as db:
                refusals.put(db, unwritten)
        unwritten.clear()

    def remember(refusal: Refusal) -> None:
        unwritten.append(refusal)
        if len(unwritten) >= 1000:
            write()

    yield remember
    write()


def _tag(collection: Collection, scope: Scope, reconciled: Reconciled, tags: Sequence[str]) -> None:
    with collection.database.reading() as db:
        listed = [each for each in sources.under(db, scope.starts) if each.path in reconciled.listing.files]
        ids = sorted({each.image_id for each in listed if each.image_id and each.state == "present"})
        stored = images.column(db, image_table.c.tags, ids)
        lacking = [image_id for image_id, has in stored if not set(tags) <= set(has)]
    patch = Patch(add_tags=list(tags))
    for batch in batches(lacking):
        with collection.changing() as change:
            editing.edit(change, [(image_id, patch) for image_id in images.by_ids(change.db, batch)])


def _patiently(jobs: Jobs, options: Options, work: Callable[[], Result]) -> Result:
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            return work()
        except (Unavailable, Overloaded, StorageFull) as outage:
            if options.watched_since_ns is None and time.monotonic() > deadline:
                raise
            log.warning("%s", outage)
        if jobs.stopping.wait(2):
            raise Stopping
