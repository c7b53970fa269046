"""The files that could not become images, which are not read again while they are unchanged."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from app.store.database import batches, upsert
from app.store.folders import at_or_below
from app.store.stamps import Stamp
from app.store.tables.folders import refused_files


class Refusal(NamedTuple):
    path: bytes
    reading: str
    """The version of decoding that refused the file."""
    kind: str
    reason: str | None
    """Only a file that needs attention has one."""
    stamp: Stamp


def under(db: Connection, starts: Sequence[bytes]) -> list[Refusal]:
    return [
        Refusal(path, reading, kind, reason, Stamp(*stamp))
        for start in starts
        for path, reading, kind, reason, *stamp in db.execute(
            select(refused_files).where(at_or_below(refused_files.c.path, start))
        )
    ]


def needing_attention(db: Connection, folder: bytes, limit: int) -> list[tuple[bytes, str]]:
    """The path and the reason of the first few."""
    path, reason = refused_files.c.path, refused_files.c.reason
    named = select(path, reason).where(at_or_below(path, folder), reason.is_not(None))
    return [(row.path, row.reason) for row in db.execute(named.order_by(path).limit(limit))]


def put(db: Connection, refusals: Iterable[Refusal]) -> None:
    rows = [dict(zip(refused_files.c.keys(), (*each[:-1], *each.stamp), strict=True)) for each in refusals]
    if rows:
        db.execute(upsert(db, refused_files), rows)


def forget(db: Connection, paths: Sequence[bytes]) -> None:
    for batch in batches(paths):
        db.execute(delete(refused_files).where(refused_files.c.path.in_(batch)))
