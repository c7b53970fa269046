"""A scan from its start to its end. It is safe to repeat, to interrupt, and to run beside another."""

import math
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from app.runtime.extraction import Extractor
from app.runtime.jobs import Jobs, Progress
from app.services.collection import Collection
from app.services.images import editing
from app.services.images.details import Patch
from app.services.ingest.scan.attempts import read_all
from app.services.ingest.scan.copying import mend_lost_copies
from app.services.ingest.scan.intake import Intake
from app.services.ingest.scan.patience import Patience
from app.services.ingest.scan.reconciling import reconcile
from app.services.ingest.scan.scope import Options, Scope
from app.services.ingest.scan.tally import Tally
from app.services.ingest.skipping import last_part
from app.services.ingest.walking import Listing
from app.services.shapes import path_as_text
from app.store import images, sources
from app.store.database import batches
from app.store.tables.images import images as image_table

OUTAGE_SECONDS = 30
"""How long a command waits for the database or the disk. A service waits for ever."""


class Scanned(NamedTuple):
    progress: Progress
    postponed: dict[bytes, float]
    survey_seconds: float
    """How long it took to find out what had changed."""


def scan(collection: Collection, extractor: Extractor, jobs: Jobs, scope: Scope, options: Options) -> Scanned:
    patience = Patience(jobs.stopping, math.inf if options.is_service else OUTAGE_SECONDS)
    with jobs.run("import", _subject(scope), 0) as job:
        tally = Tally(job, scope)
        began = time.monotonic()
        listing, readings = patience.do(partial(reconcile, collection, scope, options, tally))
        survey_seconds = time.monotonic() - began

        read_all(Intake(collection, extractor, scope, options), readings, listing, patience, tally)
        if not (options.routine or options.dry_run):
            patience.do(partial(mend_lost_copies, collection, scope, listing, tally))
        if options.tags and not options.dry_run:
            patience.do(partial(_tag, collection, scope, listing, options.tags))
    return Scanned(job.progress, tally.postponed, survey_seconds)


def _subject(scope: Scope) -> str:
    roots = list(dict.fromkeys(scope.root_of(start) or start for start in scope.starts))
    return ", ".join(path_as_text(last_part(root)) for root in roots[:3])


def _tag(collection: Collection, scope: Scope, listing: Listing, tags: Sequence[str]) -> None:
    with collection.database.reading() as db:
        listed = [each for each in sources.under(db, scope.starts) if each.path in listing.files]
        ids = sorted({each.image_id for each in listed if each.image_id and each.state == "present"})
        stored = images.column(db, image_table.c.tags, ids)
        lacking = [image_id for image_id, has in stored if not set(tags) <= set(has)]
    patch = Patch(add_tags=list(tags))
    for batch in batches(lacking):
        with collection.changing() as change:
            editing.edit(change, [(image_id, patch) for image_id in images.by_ids(change.db, batch)])
