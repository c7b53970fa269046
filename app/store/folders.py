"""The folders that the collection remembers."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, delete, func, insert, select, update

from app.store.tables.folders import folders, refused_files, sources
from app.store.tables.images import images


class Folder(NamedTuple):
    id: int
    path: bytes
    in_place: bool
    exclude: list[str]
    scanned_at: datetime | None = None
    seen_by: str | None = None
    seen_at: datetime | None = None
    requests: int = 0
    requests_met: int = 0

    @property
    def is_requested(self) -> bool:
        return self.requests > self.requests_met


class Counts(NamedTuple):
    images: int
    missing: int
    removed: int
    skipped: int


def at_or_below(column: Column[bytes], start: bytes) -> ColumnElement[bool]:
    """It is written as one range, which an index can serve. In byte order, "0" follows "/"."""
    folder = start.rstrip(b"/")
    return (column >= start) & (column < folder + b"0") & ((column == start) | (column > folder + b"/"))


def every(db: Connection) -> list[Folder]:
    """Oldest first."""
    return [Folder(*row) for row in db.execute(select(folders).order_by(folders.c.id))]


def in_place(db: Connection) -> list[Folder]:
    return [folder for folder in every(db) if folder.in_place]


def remember(db: Connection, path: bytes, exclude: Sequence[str], *, in_place: bool) -> Folder:
    """Call it under the revision lock. The patterns follow those that the folder already has."""
    known = every(db)
    folder = next((folder for folder in known if folder.path == path), None)
    if folder is None:
        folder = Folder(max((folder.id for folder in known), default=0) + 1, path, in_place, [])
        db.execute(insert(folders), folder._asdict())
    folder = folder._replace(in_place=in_place or folder.in_place, exclude=extended(folder.exclude, exclude))
    amend(db, folder.id, in_place=folder.in_place, exclude=folder.exclude)
    return folder


def extended(patterns: Sequence[str], more: Sequence[str]) -> list[str]:
    """The last pattern that matches decides, so one that is given again moves to the end."""
    return [pattern for pattern in patterns if pattern not in more] + list(more)


def amend(db: Connection, folder_id: int, **columns: Any) -> None:
    db.execute(update(folders).where(folders.c.id == folder_id).values(columns))


def request_scan(db: Connection, folder_id: int) -> None:
    amend(db, folder_id, requests=folders.c.requests + 1)


def forget(db: Connection, path: bytes) -> None:
    db.execute(delete(folders).where(folders.c.path == path))


def counts(db: Connection, path: bytes) -> Counts:
    def count(*conditions: ColumnElement[bool]) -> int:
        return db.execute(select(func.count()).where(*conditions)).scalar_one()

    inside = at_or_below(sources.c.path, path)
    present = sources.c.state == "present"
    of_images = select(func.count(sources.c.image_id.distinct())).where(inside, present)
    missing = count(at_or_below(images.c.path, path), images.c.missing)
    return Counts(
        images=db.execute(of_images).scalar_one() + missing,
        missing=missing,
        removed=count(inside, present, sources.c.image_id.is_(None)),
        skipped=count(at_or_below(refused_files.c.path, path)),
    )
