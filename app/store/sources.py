"""The files on this machine that `add` has seen, and the images that they became."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, Executable, delete, or_, select

from app.store.database import batches, upsert
from app.store.tables.folders import sources
from app.store.tables.images import images

_KNOWN = select(
    sources.c.path, sources.c.size, sources.c.modified_ns, images.c.id, images.c.in_place
).join_from(sources, images)


class Source(NamedTuple):
    """A file as it was seen. If its size and time are the same later, it is taken to be unchanged."""

    path: bytes
    size: int
    modified_ns: int

    @property
    def file(self) -> Path:
        return Path(os.fsdecode(self.path))

    def is_gone(self) -> bool:
        """A file that merely cannot be reached, as in an unreadable folder, is not gone."""
        try:
            self.file.stat()
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False


class Known(NamedTuple):
    source: Source
    image_id: int
    in_place: bool


def under(db: Connection, root: bytes) -> list[Known]:
    folder = root.rstrip(os.sep.encode()) + os.sep.encode()
    past_folder = folder[:-1] + bytes([folder[-1] + 1])
    inside = (sources.c.path > folder) & (sources.c.path < past_folder)
    return _known(db, _KNOWN.where(or_(sources.c.path == root, inside)))


def at(db: Connection, path: bytes) -> Known | None:
    return next(iter(_known(db, _KNOWN.where(sources.c.path == path))), None)


def in_place_with(db: Connection, sha256: str, modified_ns: int) -> list[Known]:
    """Where a file with these bytes may have moved from, likeliest first."""
    matches = _KNOWN.where(images.c.sha256 == sha256, images.c.in_place)
    return _known(db, matches.order_by(sources.c.modified_ns != modified_ns, images.c.id).limit(100))


def put(db: Connection, source: Source, image_id: int) -> None:
    db.execute(upsert(db, sources), source._asdict() | {"image_id": image_id})


def forget(db: Connection, paths: Sequence[bytes]) -> None:
    for batch in batches(paths):
        db.execute(delete(sources).where(sources.c.path.in_(batch)))


def _known(db: Connection, statement: Executable) -> list[Known]:
    rows = db.execute(statement)
    return [
        Known(Source(path, size, time), image_id, in_place) for path, size, time, image_id, in_place in rows
    ]
