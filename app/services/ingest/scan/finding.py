"""Looking at the files and the records, and arriving at a plan. Nothing is changed here."""

from typing import NamedTuple

from sqlalchemy import Connection

from app.services.ingest.scan.copying import plan_copies
from app.services.ingest.scan.plan import Plan, plan
from app.services.ingest.scan.reading import PAST_A_LIMIT
from app.services.ingest.scan.scope import Options, Scope
from app.services.ingest.scan.survey import survey
from app.services.ingest.scan.tally import Tally
from app.services.ingest.walking import Listing, walk
from app.store import refusals, sources
from app.store.refusals import Refusal
from features.decode import READING


class Findings(NamedTuple):
    listing: Listing
    plan: Plan
    refused: dict[bytes, Refusal]
    outdated_refusals: list[bytes]
    removed_count: int = 0
    """How many files that the plan does not mention are covered by a removal."""


def find_in_place(db: Connection, scope: Scope, options: Options, tally: Tally) -> Findings:
    # The rows come first. One that another scan adds during the walk must not look like a file that has gone.
    recorded = sources.under(db, scope.starts)
    listing = walk(scope.walk_starts(), scope.rules, on_folder=tally.go_on)
    refused, outdated = _refusals(db, scope, options, listing)
    seen = survey(
        db, scope, recorded, listing, set(refused), tally.go_on, with_removed=options.restore_removed
    )
    planned = plan(
        seen.files, seen.sources, seen.images, scope.name_of, restore_removed=options.restore_removed
    )
    return Findings(listing, planned, refused, outdated, seen.removed_count)


def find_for_copying(db: Connection, scope: Scope, options: Options, tally: Tally) -> Findings:
    listing = walk(scope.starts, scope.rules, on_folder=tally.go_on)
    refused, outdated = _refusals(db, scope, options, listing)
    planned = plan_copies(sources.of_copies_under(db, scope.starts), listing, set(refused))
    return Findings(listing, planned, refused, outdated)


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
