"""Files that are copied into the store. A copy does not follow its file, so there is little to plan."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from app.errors import TooLarge, Unsupported
from app.services.collection import Collection
from app.services.ingest.mending import lost_among, store_again
from app.services.ingest.scan.plan import Plan, Reading
from app.services.ingest.scan.reading import StillChanging, read
from app.services.ingest.scan.scope import Scope
from app.services.ingest.scan.tally import Tally
from app.services.ingest.walking import Listing
from app.store import sources
from app.store.sources import Source


def plan_copies(copied: Sequence[Source], listing: Listing, refused: set[bytes]) -> Plan:
    """Every file is read that is not known and unchanged, or a link to such a file."""
    known = {
        found.identity
        for source in copied
        if (found := listing.files.get(source.path)) and source.stamp.shows_no_change(found.stamp)
    }
    unknown = defaultdict(list)
    for found in listing.files.values():
        if found.identity not in known and found.path not in refused:
            unknown[found.identity].append(found)
    return Plan(readings=[Reading(paths) for paths in unknown.values()])


def mend_lost_copies(collection: Collection, scope: Scope, listing: Listing, tally: Tally) -> None:
    """Store again those of the listed files that the store has lost."""
    with collection.database.reading() as db:
        copied = [each for each in sources.of_copies_under(db, scope.starts) if each.path in listing.files]
    lost = set(lost_among(collection, {source.sha256 for source in copied}))
    for source in copied:
        if source.sha256 not in lost:
            continue
        tally.go_on()
        with suppress(OSError, StillChanging, Unsupported, TooLarge):
            data = read(listing.files[source.path])
            if hashlib.sha256(data).hexdigest() == source.sha256:
                store_again(collection, source.image_id or 0, source.sha256, data)
                lost.remove(source.sha256)
                tally.note("mended", 1)
