"""Trying each file that a plan wants read, and dealing with those that give no image."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from app.errors import Damaged, Problem, TooLarge, Unsupported
from app.runtime.jobs import in_parallel
from app.services.ingest.scan import reading as files
from app.services.ingest.scan.intake import Intake, Outcome
from app.services.ingest.scan.patience import Patience
from app.services.ingest.scan.plan import Reading
from app.services.ingest.scan.tally import Tally
from app.services.ingest.walking import Found, Listing
from app.store import refusals
from app.store.refusals import Refusal


class Skipped(NamedTuple):
    """Unlike a refusal, it says nothing of the file's bytes, and is not remembered."""

    kind: str
    reason: str | None


class Postponed(NamedTuple):
    seconds: float


Result = Outcome | Refusal | Skipped | Postponed
UNFINISHED = Skipped("being written", "It is still being written. Add it again once it is complete.")
REFUSALS_AT_ONCE = 1000


def read_all(
    intake: Intake, readings: Sequence[Reading], listing: Listing, patience: Patience, tally: Tally
) -> None:
    def attempt(reading: Reading) -> Result:
        return patience.do(partial(_attempt, intake, reading))

    refused: list[Refusal] = []
    for result, reading in zip(
        in_parallel(attempt, readings, intake.extractor.feeders), readings, strict=True
    ):
        listed = [found for found in reading.paths if found.path in listing.files]
        for found in listed:
            is_link = found is not listed[0]
            _count(tally, found, "known" if is_link and result in ("added", "updated") else result)
        if isinstance(result, Refusal):
            refused += [result._replace(path=found.path) for found in listed]
        if len(refused) >= REFUSALS_AT_ONCE:
            _remember(intake, refused)
            refused = []
    _remember(intake, refused)


def _attempt(intake: Intake, reading: Reading) -> Result:
    found, options = reading.paths[0], intake.options
    age = files.seconds_unchanged(found)
    if options.routine and age < files.SETTLING_SECONDS:
        return Postponed(files.SETTLING_SECONDS - age)
    try:
        return intake.take(reading)
    except files.StillChanging:
        return Postponed(files.SETTLING_SECONDS) if options.is_service else UNFINISHED
    except OSError as error:
        if options.is_service and isinstance(error, FileNotFoundError):
            return Postponed(0)
        is_old_news = options.routine and age > files.STALL_SECONDS
        return Skipped("unreadable", None if is_old_news else f"It cannot be read ({error.strerror}).")
    except (Unsupported, Damaged, TooLarge) as problem:
        refusal = files.refusal(found, problem)
        if refusal.reason and files.may_be_incomplete(found, options.watched_since_ns):
            # Its completion may send no event, as on a share. The looks at it are ever further apart.
            pause = min(max(age, files.SETTLING_SECONDS), files.STALL_SECONDS)
            return Postponed(pause) if options.is_service else UNFINISHED
        return refusal


def _count(tally: Tally, found: Found, result: Result) -> None:
    if isinstance(result, str):
        tally.count(result)
    elif isinstance(result, Postponed):
        tally.postpone(found.path, result.seconds)
    else:
        tally.skip(found.path, result.kind, result.reason)


def _remember(intake: Intake, refused: Sequence[Refusal]) -> None:
    """Failing to do so only means that the files are read again."""
    if refused and not intake.options.dry_run:
        with suppress(Problem), intake.collection.database.writing() as db:
            refusals.put(db, refused)
