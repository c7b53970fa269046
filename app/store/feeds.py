"""What each feed did for each of its keys, when it was last synced."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, select

from app.store.database import batches, upsert
from app.store.images import Image
from app.store.tables.feeds import feed_entries
from app.store.tables.images import images


class Entry(NamedTuple):
    key: str
    added_id: int | None = None
    """The image that the feed added, and so may remove. It is None if the key's image was there before."""
    tags: list[str] = []
    """The tags that the feed put on the image."""
    fields: dict[str, bool] = {}
    """Each metadata field that the feed set, and whether the image lacked it until then."""
    file: str = ""
    """The path as the feed gave it. With the size and the time, it tells whether the picture is unchanged."""
    size: int = 0
    modified_ns: int = 0
    sha256: str = ""


class Labels(NamedTuple):
    """The part of an image that a row can set. It is much quicker to read than the whole."""

    id: int
    name: str
    tags: list[str]
    metadata: dict[str, Any]

    @classmethod
    def of(cls, image: Image) -> "Labels":
        return cls(image.id, image.name, image.tags, image.metadata)


_COLUMNS = [feed_entries.c[name] for name in Entry._fields]
_ENTRIES = select(*_COLUMNS).where(feed_entries.c.feed == bindparam("feed"))
_ENTRIES_BY_KEYS = _ENTRIES.where(feed_entries.c.key.in_(bindparam("keys", expanding=True)))
_LABELS_BY_KEYS = select(images.c.key, *(images.c[name] for name in Labels._fields)).where(
    images.c.key.in_(bindparam("keys", expanding=True))
)


def entries(db: Connection, feed: str, keys: Sequence[str] | None = None) -> dict[str, Entry]:
    """All of a feed's entries, or those of one batch of keys."""
    rows = db.execute(_ENTRIES if keys is None else _ENTRIES_BY_KEYS, {"feed": feed, "keys": keys}).all()
    return {entry.key: entry for entry in map(Entry._make, rows)}


def labels_by_keys(db: Connection, keys: Sequence[str]) -> dict[str, Labels]:
    rows = (row for batch in batches(keys) for row in db.execute(_LABELS_BY_KEYS, {"keys": batch}).all())
    return {key: Labels(image_id, name, tags, metadata) for key, image_id, name, tags, metadata in rows}


def entries_of_other_feeds(db: Connection, feed: str, keys: Sequence[str]) -> dict[str, tuple[str, Entry]]:
    """For each of the keys that another feed lists, the name and the entry of one such feed."""
    others = select(feed_entries.c.feed, *_COLUMNS).where(feed_entries.c.feed != feed)
    rows = (row for batch in batches(keys) for row in db.execute(others.where(feed_entries.c.key.in_(batch))))
    return {row.key: (row.feed, Entry._make(row[1:])) for row in rows}


def put(db: Connection, feed: str, changed: Sequence[Entry]) -> None:
    if changed:
        db.execute(upsert(db, feed_entries), [entry._asdict() | {"feed": feed} for entry in changed])


def forget(db: Connection, feed: str, keys: Sequence[str]) -> None:
    for batch in batches(keys):
        db.execute(delete(feed_entries).where(feed_entries.c.feed == feed, feed_entries.c.key.in_(batch)))
