"""Which stored files the images use, which may have lost their last user, and which store holds them."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, insert, select, update

from app.store.database import batches, upsert
from app.store.tables.collection import discarded_files
from app.store.tables.feeds import feed_entries
from app.store.tables.files import store_mark
from app.store.tables.folders import sources
from app.store.tables.images import images

_USED = select(images.c.sha256).where(~images.c.in_place)
_MARK = select(store_mark.c.token)


def used_among(db: Connection, names: Sequence[str]) -> set[str]:
    return {name for batch in batches(names) for name in db.scalars(_USED.where(images.c.sha256.in_(batch)))}


def all_used(db: Connection) -> Sequence[str]:
    return db.scalars(_USED.distinct().order_by(images.c.sha256)).all()


def some_used(db: Connection) -> Sequence[str]:
    return db.scalars(_USED.limit(20)).all()


def discard(db: Connection, sha256: str) -> None:
    """Note that a file may be unused. It is removed only after the commit that frees it."""
    db.execute(upsert(db, discarded_files), {"sha256": sha256})


def discarded(db: Connection) -> Sequence[str]:
    return db.scalars(select(discarded_files.c.sha256)).all()


def settle(db: Connection, names: Sequence[str]) -> None:
    """Forget discarded files, since they have been removed or are in use after all."""
    db.execute(delete(discarded_files).where(discarded_files.c.sha256.in_(names)))


def want_again(db: Connection, image_ids: Sequence[int]) -> None:
    """Make the next `add` or `sync` take these images' files for changed, and so copy them into the store again."""
    for batch in batches(image_ids):
        db.execute(update(sources).where(sources.c.image_id.in_(batch)).values(modified_ns=0))
        hashes = select(images.c.sha256).where(images.c.id.in_(batch))
        db.execute(update(feed_entries).where(feed_entries.c.sha256.in_(hashes)).values(modified_ns=0))


def mark(db: Connection) -> str | None:
    token: str | None = db.scalar(_MARK)
    return token


def set_mark(db: Connection, token: str) -> None:
    db.execute(delete(store_mark))
    db.execute(insert(store_mark).values(token=token))
