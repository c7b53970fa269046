"""What each feed did for each of its keys, when it was last synced."""

from collections.abc import Sequence
from typing import NamedTuple

import orjson
from sqlalchemy import Connection, Text, bindparam, cast, delete, select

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
    digest: str = ""
    """Of the row, and of the labels that it left the image with. While both are the same, there is nothing to do."""


class Brief(NamedTuple):
    """As much of an entry as it takes to see that a row is unchanged. It is much quicker to read."""

    added_id: int | None
    file: str
    size: int
    modified_ns: int
    digest: str


class Labels(NamedTuple):
    image_id: int
    text: str
    """The image's tags, metadata and name. Comparing them as text spares decoding them."""

    @classmethod
    def of(cls, image: Image) -> "Labels":
        return cls(image.id, (orjson.dumps(image.tags) + orjson.dumps(image.metadata)).decode() + image.name)


_COLUMNS = [feed_entries.c[name] for name in Entry._fields]
_LABELS_BY_KEYS = select(
    images.c.key, images.c.id, cast(images.c.tags, Text) + cast(images.c.metadata, Text) + images.c.name
).where(images.c.key.in_(bindparam("keys", expanding=True)))


def briefs(db: Connection, feed: str) -> dict[str, Brief]:
    columns = [feed_entries.c[name] for name in ("key", *Brief._fields)]
    rows = db.execute(select(*columns).where(feed_entries.c.feed == feed)).all()
    return {row[0]: Brief._make(row[1:]) for row in rows}


def entries(db: Connection, feed: str, keys: Sequence[str]) -> dict[str, Entry]:
    """Those of one batch of keys."""
    rows = db.execute(select(*_COLUMNS).where(feed_entries.c.feed == feed, feed_entries.c.key.in_(keys)))
    return {entry.key: entry for entry in map(Entry._make, rows)}


def labels_by_keys(db: Connection, keys: Sequence[str]) -> dict[str, Labels]:
    rows = (row for batch in batches(keys) for row in db.execute(_LABELS_BY_KEYS, {"keys": batch}).all())
    return {key: Labels(image_id, text) for key, image_id, text in rows}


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
