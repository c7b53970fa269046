"""What each feed did for each of its keys, when it was last synced."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from app.store.database import batches, upsert
from app.store.tables.feeds import feed_entries


class Entry(NamedTuple):
    key: str
    added_id: int | None
    """The image that the feed added, and so may remove. It is None if the key's image was there before."""
    tags: list[str]
    """The tags that the feed put on the image."""
    fields: list[str]
    """The names of the metadata fields that the feed set."""
    file: str
    """The path as the feed gave it. With the size and the time, it tells whether the picture is unchanged."""
    size: int
    modified_ns: int
    sha256: str


_COLUMNS = [feed_entries.c[name] for name in Entry._fields]


def entries(db: Connection, feed: str) -> dict[str, Entry]:
    rows = db.execute(select(*_COLUMNS).where(feed_entries.c.feed == feed)).all()
    return {entry.key: entry for entry in map(Entry._make, rows)}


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
