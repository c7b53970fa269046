"""The first half of a scan: bringing what is recorded into line with the files, short of decoding any."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from app.services.collection import Collection
from app.services.ingest.scan import pruning
from app.services.ingest.scan.applying import apply
from app.services.ingest.scan.finding import find_for_copying, find_in_place
from app.services.ingest.scan.plan import Plan, Reading
from app.services.ingest.scan.scope import Options, Scope, lies_in
from app.services.ingest.scan.tally import Tally
from app.services.ingest.walking import Listing
from app.store import refusals
from app.store.sources import Source


class Reconciled(NamedTuple):
    listing: Listing
    readings: list[Reading]


def reconcile(collection: Collection, scope: Scope, options: Options, tally: Tally) -> Reconciled:
    """Counts every file but those that are left to read."""
    with _one_at_a_time(collection, tally):
        with collection.database.reading() as db:
            findings = (find_in_place if options.in_place else find_for_copying)(db, scope, options, tally)
        listing, planned, refused, outdated, removed_count = findings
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


def _count_placed(
    tally: Tally, planned: Plan, listing: Listing, refused_count: int, removed_count: int
) -> None:
    def listed(rows: Sequence[Source]) -> int:
        return sum(row.state == "present" and row.path in listing.files for row in rows)

    placements = planned.placements
    moved = sum(listed(each.sources[:1]) for each in placements if each.outcome == "moved")
    removed_count += sum(listed(each.sources) for each in placements if each.outcome == "removed")
    to_read = sum(found.path in listing.files for reading in planned.readings for found in reading.paths)
    tally.count("moved", moved)
    tally.count("removed", removed_count)
    tally.count("known", len(listing.files) - moved - removed_count - to_read - refused_count)
    tally.note("merged", sum(len(each.images[1:]) for each in placements))
