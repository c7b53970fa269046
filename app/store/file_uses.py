"""Which stored files the images use, and which may have lost their last user."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, select

from app.store.database import upsert
from app.store.tables.collection import discarded_files
from app.store.tables.images import images


def is_used(db: Connection, sha256: str) -> bool:
    users = select(images.c.id).where(images.c.sha256 == sha256, ~images.c.in_place)
    return db.scalar(users.limit(1)) is not None


def all_used(db: Connection) -> Sequence[str]:
    return db.scalars(select(images.c.sha256).where(~images.c.in_place).distinct()).all()


def discard(db: Connection, sha256: str) -> None:
    """Note that a file may be unused. It is removed only after the commit that frees it."""
    db.execute(upsert(db, discarded_files), {"sha256": sha256})


def discarded(db: Connection) -> Sequence[str]:
    return db.scalars(select(discarded_files.c.sha256)).all()


def settle(db: Connection, sha256: str) -> None:
    """Forget a discarded file, since it has been removed or is in use after all."""
    db.execute(delete(discarded_files).where(discarded_files.c.sha256 == sha256))
