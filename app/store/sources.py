"""The files that scans have seen, and the images that they became."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select

from app.store.database import batches, upsert
from app.store.folders import at_or_below
from app.store.stamps import Stamp
from app.store.tables.folders import sources
from app.store.tables.images import images

State = Literal["present", "absent", "deleted"]
"""An absent file may be on an unmounted drive. A deleted one was left behind when its folder moved."""
Key = tuple[bytes, str]


class Source(NamedTuple):
    path: bytes
    sha256: str
    name: str
    """The path below the folder that was given."""
    image_id: int | None
    """It is None once the image has been removed."""
    copy_id: int | None
    """The same id, if the file was only ever copied from."""
    state: State
    stamp: Stamp

    @property
    def key(self) -> Key:
        return self.path, self.sha256


class Whereabouts(NamedTuple):
    """What an image itself says of its original."""

    id: int
    in_place: bool
    path: bytes | None
    missing: bool


_DELETE = delete(sources).where(sources.c.path == bindparam("at"), sources.c.sha256 == bindparam("bytes"))
_WHEREABOUTS = select(*(images.c[name] for name in Whereabouts._fields))


def under(db: Connection, starts: Sequence[bytes]) -> list[Source]:
    """No start may lie below another."""
    return [source for start in starts for source in _where(db, at_or_below(sources.c.path, start))]


def of_copies_under(db: Connection, starts: Sequence[bytes]) -> list[Source]:
    """The files whose bytes the store should hold."""
    is_copy = (images.c.id == sources.c.image_id) & (images.c.sha256 == sources.c.sha256)
    has_copy = select(images.c.id).where(is_copy, ~images.c.in_place).exists()
    return [each for start in starts for each in _where(db, at_or_below(sources.c.path, start), has_copy)]


def with_bytes(db: Connection, hashes: Collection[str], names: Collection[str] | None = None) -> list[Source]:
    named = [] if names is None else [sources.c.name.in_(names)]
    return [
        source
        for batch in batches(sorted(hashes))
        for source in _where(db, sources.c.sha256.in_(batch), *named)
    ]


def of_image(db: Connection, image_id: int) -> list[Source]:
    return _where(db, sources.c.image_id == image_id)


def at_path(db: Connection, path: bytes) -> list[Source]:
    return _where(db, sources.c.path == path)


def at(db: Connection, path: bytes) -> Whereabouts | None:
    """The image of the file that was last seen at a path."""
    of_file = _WHEREABOUTS.join(sources, sources.c.image_id == images.c.id)
    row = db.execute(of_file.where(sources.c.path == path, sources.c.state == "present")).first()
    return Whereabouts(*row) if row else None


def whereabouts(db: Connection, ids: Collection[int]) -> dict[int, Whereabouts]:
    return {
        row.id: Whereabouts(*row)
        for batch in batches(sorted(ids))
        for row in db.execute(_WHEREABOUTS.where(images.c.id.in_(batch)))
    }


def hashes_with_more_files(db: Connection, counts: Counter[str]) -> set[str]:
    """Those of the hashes that have more rows than the counts say."""
    shared = select(sources.c.sha256, func.count()).group_by(sources.c.sha256).having(func.count() > 1)
    if len(counts) <= 1000:
        shared = shared.where(sources.c.sha256.in_(counts))
    return {sha256 for sha256, rows in db.execute(shared) if 0 < counts[sha256] < rows}


def known_sizes(db: Connection, among: set[int]) -> set[int]:
    sizes = select(sources.c.size).distinct()
    return {
        size
        for batch in batches(sorted(among))
        for size in db.scalars(sizes.where(sources.c.size.in_(batch)))
    }


def put(db: Connection, seen: Iterable[Source]) -> None:
    rows = [dict(zip(sources.c.keys(), (*source[:-1], *source.stamp), strict=True)) for source in seen]
    if rows:
        db.execute(upsert(db, sources), rows)


def forget(db: Connection, keys: Iterable[Key]) -> None:
    if rows := [{"at": path, "bytes": sha256} for path, sha256 in keys]:
        db.execute(_DELETE, rows)


def _where(db: Connection, *conditions: ColumnElement[bool]) -> list[Source]:
    rows = db.execute(select(sources).where(*conditions)).all()
    return [
        Source(path, sha256, name, image_id, copy_id, state, Stamp(size, modified, changed, inode))
        for path, sha256, name, image_id, copy_id, state, size, modified, changed, inode in rows
    ]
