"""The first half of a scan: bringing what is recorded into line with the files, short of decoding any."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sqlalchemy import Connection

from app.services.collection import Collection
from app.services.ingest.scan import pruning
from app.services.ingest.scan.applying import apply
from app.services.ingest.scan.copying import plan_copies
from app.services.ingest.scan.plan import Placement, Plan, Reading, plan
from app.services.ingest.scan.reading import PAST_A_LIMIT
from app.services.ingest.scan.scope import Options, Scope, lies_in
from app.services.ingest.scan.survey import survey
from app.services.ingest.scan.tally import Tally
from app.services.ingest.walking import Listing, walk
from app.store import refusals, sources
from app.store.refusals import Refusal
from app.store.sources import Source
from features.decode import READING


class Reconciled(NamedTuple):
    listing: Listing
    readings: list[Reading]


def reconcile(collection: Collection, scope: Scope, options: Options, tally: Tally) -> Reconciled:
    """Counts every file but those that are left to read."""
    with _one_at_a_time(collection, tally):
        with collection.database.reading() as db:
            recorded = (sources.under if options.in_place else sources.of_copies_under)(db, scope.starts)
            listing = walk(
                scope.walk_starts() if options.in_place else scope.starts, scope.rules, on_folder=tally.go_on
            )
            refused, outdated = _refusals(db, scope, options, listing)
            if options.in_place:
                seen = survey(
                    db,
                    scope,
                    recorded,
                    listing,
                    set(refused),
                    tally.go_on,
                    with_removed=options.restore_removed,
                )
                planned = plan(
                    seen.files,
                    seen.sources,
                    seen.images,
                    scope.name_of,
                    restore_removed=options.restore_removed,
                )
                removed_count = seen.removed_count
            else:
                planned, removed_count = plan_copies(recorded, listing, set(refused)), 0
        starts = set(scope.starts)
        missing = [
            each
            for each in planned.placements
            if each.outcome == "missing" and lies_in(each.images[0].path or b"", starts)
        ]
        verdict = pruning.Verdict(missing if options.prune else [], Counter())
        if options.prune and not options.force:
            verdict = pruning.judge(missing, listing, scope)
        if not options.dry_run:
            apply(collection, planned, tally.go_on)
            pruning.prune(collection, verdict.gone)
            if outdated:
                with collection.database.writing() as db:
                    refusals.forget(db, outdated)

    tally.job.progress.total = len(listing.files) + len(listing.troubles)
    _count_placed(tally, planned, listing, len(refused), removed_count)
    tally.note("missing", len(missing) - len(verdict.gone))
    tally.note("pruned", len(verdict.gone))
    for folder, count in verdict.spared.items():
        tally.spare(folder, count)
    for path, reason in listing.troubles.items():
        tally.skip(path, "unreadable", None if options.routine else reason)
    for refusal in refused.values():
        tally.skip(refusal.path, refusal.kind, None if options.routine else refusal.reason)
    return Reconciled(listing, planned.readings)


@contextmanager
def _one_at_a_time(collection: Collection, tally: Tally) -> Iterator[None]:
    """Decoding happens after this lock is let go, so a long import holds up no other scan."""
    while True:
        with collection.database.try_lock("scan") as held:
            if held:
                yield
                return
        tally.go_on()
        time.sleep(0.05)


def _refusals(
    db: Connection, scope: Scope, options: Options, listing: Listing
) -> tuple[dict[bytes, Refusal], list[bytes]]:
    """Those that still hold, and the paths of the others. A limit may have been raised since."""
    holding, outdated = {}, []
    for refusal in refusals.under(db, scope.starts):
        found = listing.files.get(refusal.path)
        is_final = refusal.reading == READING and (options.routine or refusal.kind != PAST_A_LIMIT)
        if found and is_final and refusal.stamp.shows_no_change(found.stamp):
            holding[refusal.path] = refusal
        else:
            outdated.append(refusal.path)
    return holding, outdated


def _count_placed(
    tally: Tally, planned: Plan, listing: Listing, refused_count: int, removed_count: int
) -> None:
    def listed(rows: Sequence[Source]) -> int:
        return sum(row.state == "present" and row.path in listing.files for row in rows)

    placements: Sequence[Placement] = planned.placements
    moved = sum(listed(each.sources[:1]) for each in placements if each.outcome == "moved")
    removed_count += sum(listed(each.sources) for each in placements if each.outcome == "removed")
    to_read = sum(found.path in listing.files for reading in planned.readings for found in reading.paths)
    tally.count("moved", moved)
    tally.count("removed", removed_count)
    tally.count("known", len(listing.files) - moved - removed_count - to_read - refused_count)
    tally.note("merged", sum(len(each.images[1:]) for each in placements))
