"""The one order of all changes to images, which lets any process catch up from where it left off.

A writer takes the next revision and holds the collection row's lock until it commits, so revisions
become visible in order. Ids could not do this: Postgres commits sequence values out of order.
"""

import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from app.store.tables.collection import checkpoints, collection, tombstones
from app.store.tables.images import images

_HEAD = select(collection)
_ADVANCE = update(collection).values(revision=collection.c.revision + 1)
_REMOVED = select(tombstones.c.image_id).where(tombstones.c.revision > bindparam("revision"))


class Head(NamedTuple):
    """The collection's one row."""

    uid: str
    revision: int
    horizon: int
    catalogue_token: str


class Changes(NamedTuple):
    changed: Sequence[int]
    removed: Sequence[int]


def head(db: Connection) -> Head:
    return Head._make(db.execute(_HEAD).one())


def advance(db: Connection) -> Head:
    """Take the next revision, and exclude every other writer of images until this transaction ends."""
    db.execute(_ADVANCE)  # RETURNING would spare the second statement, but SQLite has it only since 3.35.
    return head(db)


def amend(db: Connection, **columns: Any) -> None:
    db.execute(update(collection).values(columns))


def removed_since(db: Connection, revision: int) -> Sequence[int]:
    return db.scalars(_REMOVED, {"revision": revision}).all()


def clear_tombstones(db: Connection, before: datetime) -> None:
    """A follower from before the new horizon has to start again."""
    horizon = db.scalar(select(func.max(tombstones.c.revision)).where(tombstones.c.deleted_at < before))
    if horizon is not None:
        amend(db, horizon=horizon)
        db.execute(delete(tombstones).where(tombstones.c.revision <= horizon))
        db.execute(delete(checkpoints).where(checkpoints.c.revision < horizon))


def restart_followers(db: Connection) -> None:
    """Make every process read the database afresh, and trust no snapshot."""
    amend(db, horizon=collection.c.revision)
    db.execute(delete(checkpoints))


def add_checkpoint(db: Connection, revision: int) -> str:
    token = secrets.token_hex(8)
    db.execute(insert(checkpoints).values(token=token, revision=revision))
    return token


def checkpoint(db: Connection, token: str) -> int | None:
    """The revision that a token stands for. Another database, or an older copy of this one, has none."""
    revision: int | None = db.scalar(select(checkpoints.c.revision).where(checkpoints.c.token == token))
    return revision


def all_image_ids(db: Connection) -> Sequence[int]:
    return db.scalars(select(images.c.id).order_by(images.c.id)).all()
