"""What happens to the images whose keys a feed no longer lists."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from app.services.collection import Collection
from app.services.images import removing
from app.services.ingest.feeds import labels
from app.services.ingest.feeds.finding import images_with_keys
from app.store import feeds, images
from app.store.feeds import Entry
from app.store.images import Image


class Parting(NamedTuple):
    removed: list[int]
    changed: list[Image]
    """Images that stay, without the feed's tags and fields."""
    handed_over: list[tuple[str, Entry]]
    """The entries of other feeds that list an image which this one added. It is now theirs to remove."""


def unlist(collection: Collection, feed: str, keys: Sequence[str], *, dry_run: bool) -> Counter[str]:
    """Part with one batch of keys, and count the images that were removed and changed."""
    if dry_run:
        with collection.database.reading() as db:
            parting = _parting(db, feed, keys)
    else:
        with collection.changing() as change:
            parting = _parting(change.db, feed, keys)
            images.save(change.db, parting.changed, change.revision)
            for other_feed, entry in parting.handed_over:
                feeds.put(change.db, other_feed, [entry])
        if parting.removed:
            removing.remove(collection, parting.removed)
        # The entries go last, so that a sync which is stopped here is finished by the next.
        with collection.database.writing() as db:
            feeds.forget(db, feed, keys)
    return Counter(removed=len(parting.removed), changed=len(parting.changed))


def _parting(db: Connection, feed: str, keys: Sequence[str]) -> Parting:
    parting = Parting([], [], [])
    entries = feeds.entries(db, feed, keys)
    elsewhere = feeds.entries_of_other_feeds(db, feed, keys)
    for key, image in images_with_keys(db, keys).items():
        entry = entries[key]
        set_by_other: Container[str] = ()
        if key in elsewhere:
            other_feed, other = elsewhere[key]
            set_by_other = other.fields
            if image.id == entry.added_id:
                parting.handed_over.append((other_feed, other._replace(added_id=image.id)))
        elif image.id == entry.added_id:
            parting.removed.append(image.id)
            continue
        left = labels.withdraw(image, entry, sparing=set_by_other)
        if left != image:
            parting.changed.append(left)
    return parting
