"""Making a collection follow a feed. Safe to repeat, and to interrupt."""

import gc
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from app.errors import Conflict
from app.runtime.extraction import Extractor
from app.runtime.jobs import Job, Jobs, in_parallel
from app.services.collection import Collection
from app.services.ingest.feeds.applying import Applier, Outcome
from app.services.ingest.feeds.pictures import folder_of
from app.services.ingest.feeds.planning import Plan, Step, make_plan
from app.services.ingest.feeds.reading import read_feed
from app.services.ingest.feeds.rows import Feed, Notation, Refusal
from app.services.ingest.feeds.unlisting import unlist
from app.services.recorded_jobs import recorded
from app.services.shapes import path_as_text
from app.store.backend import Locked
from app.store.database import Database, batches

COUNTED = ("added", "changed", "removed", "unchanged", "refused")
RELABELLED_AT_ONCE = 1000


class Summary(NamedTuple):
    feed: str
    counts: dict[str, int]
    refusals: list[Refusal]
    kinds: dict[str, str]
    notes: list[str]


def sync(
    collection: Collection,
    extractor: Extractor,
    jobs: Jobs,
    path: Path,
    notation: Notation,
    *,
    name: str | None = None,
    force: bool = False,
    dry_run: bool = False,
) -> Summary:
    # The file itself is not resolved, so a link such as latest.csv stays one feed whatever it points to.
    name = path_as_text(name or path.parent.resolve() / path.name)
    # The file is read under the lock, or a sync that had to wait could bring back older rows.
    with (
        recorded(jobs, collection.database).run("sync", path_as_text(path.name), 0) as job,
        _only_sync_of(name, collection.database),
    ):
        with _without_garbage_collection():
            feed = read_feed(path, notation)
            job.progress.total = len(feed.rows) + len(feed.refusals)
            with collection.database.reading() as db:
                plan = make_plan(collection, db, name, feed, folder_of(path), job)
        job.advance("refused", len(feed.refusals))
        _guard_removals(plan, feed, force=force, dry_run=dry_run)
        job.progress.total += len(plan.unlisted)

        applier = Applier(collection, extractor, name, feed.is_table, dry_run)
        _count(job, feed, _applied(applier, plan.steps))
        for keys in batches(plan.unlisted):
            job.progress.counts.update(unlist(collection, name, keys, dry_run=dry_run))
            job.advance(by=len(keys))
        if not dry_run:
            collection.files.sweep()
        refusals = sorted(feed.refusals, key=lambda refusal: refusal.line)
        for refusal in refusals:
            job.fail(f"line {refusal.line}", refusal.reason)
    counts = {outcome: job.progress.counts[outcome] for outcome in COUNTED}
    return Summary(name, counts, refusals, feed.kinds, feed.notes)


@contextmanager
def _only_sync_of(name: str, database: Database) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(database.lock(f"feed-{hashlib.sha256(name.encode()).hexdigest()[:16]}"))
        except Locked:
            raise Conflict(
                "Another sync of this feed is still running. Try again once it has ended."
            ) from None
        yield


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """A large feed is a million small objects with no cycles, which the collector would walk again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _guard_removals(plan: Plan, feed: Feed, *, force: bool, dry_run: bool) -> None:
    """A feed that was cut short or damaged must not empty the catalogue."""
    if not plan.unlisted:
        return
    if plan.unread_line:
        feed.notes.append(
            f"Nothing is removed, since the key on line {plan.unread_line} cannot be read. "
            f"Keys that seem to be no longer listed: {len(plan.unlisted)}."
        )
        plan.unlisted = []
        return
    if force:
        return
    if 2 * plan.removals > plan.owned:
        danger = f"This would remove {plan.removals} of the {plan.owned} images that the feed added."
    elif not feed.rows:
        danger = "The feed has no rows, so this would take its tags and fields off all its images."
    else:
        return
    if not dry_run:
        raise Conflict(f"{danger} Nothing was changed. Check that the feed is whole, or give --force.")
    feed.notes.append(f"{danger} That needs --force.")


def _applied(applier: Applier, steps: Sequence[Step]) -> Iterator[Outcome]:
    """Pictures are taken in parallel, and rows that only change labels are applied in batches."""
    for batch in batches([step for step in steps if not step.unread], RELABELLED_AT_ONCE):
        yield from applier.relabel(batch)
    waiting = []
    with_files = [step for step in steps if step.unread]
    for result in in_parallel(applier.take_picture, with_files, applier.extractor.feeders):
        if isinstance(result, Step):
            waiting.append(result)
        else:
            yield result
        if len(waiting) == RELABELLED_AT_ONCE:
            yield from applier.relabel(waiting)
            waiting = []
    if waiting:
        yield from applier.relabel(waiting)


def _count(job: Job, feed: Feed, outcomes: Iterable[Outcome]) -> None:
    for outcome in outcomes:
        if isinstance(outcome, Refusal):
            feed.refusals.append(outcome)
            job.advance("refused")
        else:
            job.advance(outcome)
