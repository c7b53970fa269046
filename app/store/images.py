"""Image rows, with their thumbnails and tombstones."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exc, func, insert, select, update

from app.errors import Conflict, unknown_image
from app.store.database import batches, upsert
from app.store.tables import discarded_files, images, now, thumbnails, tombstones


class Image(NamedTuple):
    id: int
    key: str | None
    name: str
    sha256: str
    media_type: str
    width: int
    height: int
    tags: list[str]
    metadata: dict[str, Any]
    in_place: bool
    created_at: datetime


_IMAGES = select(*(images.c[field] for field in Image._fields))
_BY_IDS = _IMAGES.where(images.c.id.in_(bindparam("batch", expanding=True)))
_BY_KEYS = _IMAGES.where(images.c.key.in_(bindparam("batch", expanding=True)))
_TWIN = _IMAGES.where(images.c.sha256 == bindparam("sha256"), images.c.name == bindparam("name")).order_by(
    "id"
)
_INSERT = insert(images).returning(images.c.id)
_UPDATE = update(images).where(images.c.id == bindparam("image_id"))
_THUMBNAIL = select(thumbnails.c.data).where(thumbnails.c.image_id == bindparam("id"))


def by_ids(db: Connection, ids: Sequence[int]) -> dict[int, Image]:
    return {row.id: Image(*row) for batch in batches(ids) for row in db.execute(_BY_IDS, {"batch": batch})}


def by_keys(db: Connection, keys: Sequence[str]) -> dict[str, Image]:
    return {row.key: Image(*row) for batch in batches(keys) for row in db.execute(_BY_KEYS, {"batch": batch})}


def in_order(db: Connection, ids: Sequence[int]) -> list[Image]:
    """Those of the images that still exist."""
    found = by_ids(db, ids)
    return [found[image_id] for image_id in ids if image_id in found]


def get(db: Connection, id_or_key: int | str) -> Image:
    row = db.execute(_BY_KEYS if isinstance(id_or_key, str) else _BY_IDS, {"batch": [id_or_key]}).first()
    if row is None:
        raise unknown_image(id_or_key)
    return Image(*row)


def twins(db: Connection, sha256: str, name: str) -> list[Image]:
    """The images with these bytes and this name."""
    return [Image(*row) for row in db.execute(_TWIN, {"sha256": sha256, "name": name})]


def exist(db: Connection) -> bool:
    return db.scalar(select(images.c.id).limit(1)) is not None


def column(db: Connection, which: ColumnElement[Any], ids: Sequence[int]) -> Iterator[tuple[int, Any]]:
    for batch in batches(ids):
        yield from db.execute(select(images.c.id, which).where(images.c.id.in_(batch)))


def add(db: Connection, image: Image, revision: int) -> Image:
    """Insert the image under a new id, whatever id it has now."""
    columns = _columns(image) | {"revision": revision, "values_revision": revision}
    return image._replace(id=db.execute(_INSERT, columns).scalar_one())


def save(db: Connection, changed: Iterable[Image], revision: int) -> None:
    rows = [_columns(image) | {"image_id": image.id, "revision": revision} for image in changed]
    try:
        if rows:
            db.execute(_UPDATE, rows)
    except exc.IntegrityError:
        raise Conflict("Another image has that key. Choose another, or first remove it there.") from None


def stamp_values(db: Connection, image_id: int, revision: int) -> None:
    db.execute(_UPDATE, {"image_id": image_id, "values_revision": revision})


def remove(db: Connection, image: Image, revision: int) -> None:
    db.execute(delete(images).where(images.c.id == image.id))
    db.execute(insert(tombstones).values(image_id=image.id, revision=revision, deleted_at=now()))
    discard_file(db, image)


def thumbnail(db: Connection, image_id: int) -> bytes:
    data: bytes | None = db.scalar(_THUMBNAIL, {"id": image_id})
    if data is None:
        raise unknown_image(image_id)
    return data


def with_thumbnails(db: Connection, ids: Sequence[int]) -> set[int]:
    return set(db.scalars(select(thumbnails.c.image_id).where(thumbnails.c.image_id.in_(ids))))


def add_thumbnail(db: Connection, image_id: int, data: bytes) -> None:
    db.execute(insert(thumbnails), {"image_id": image_id, "data": data})


def remove_thumbnail(db: Connection, image_id: int) -> None:
    db.execute(delete(thumbnails).where(thumbnails.c.image_id == image_id))


def discard_file(db: Connection, image: Image) -> None:
    """Note that the image's file may be unused. Files are removed only after the commit that frees them."""
    if not image.in_place:
        db.execute(upsert(db, discarded_files), {"sha256": image.sha256})


def any_discarded_files(db: Connection) -> bool:
    return db.scalar(select(discarded_files).limit(1)) is not None


def take_unused_files(db: Connection) -> list[str]:
    """The discarded files that no image uses. Hold the revision lock until they are removed."""
    discarded = db.scalars(delete(discarded_files).returning(discarded_files.c.sha256)).all()
    return [sha256 for sha256 in discarded if not uses_file(db, sha256)]


def uses_file(db: Connection, sha256: str) -> bool:
    return (
        db.scalar(select(images.c.id).where(images.c.sha256 == sha256, ~images.c.in_place).limit(1))
        is not None
    )


def is_discarded(db: Connection, sha256: str) -> bool:
    return db.scalar(select(discarded_files).where(discarded_files.c.sha256 == sha256)) is not None


def stored_files(db: Connection) -> Sequence[str]:
    return db.scalars(select(images.c.sha256).where(~images.c.in_place).distinct()).all()


def count_in_place(db: Connection) -> int:
    return db.execute(select(func.count()).where(images.c.in_place)).scalar_one()


def _columns(image: Image) -> dict[str, Any]:
    return dict(zip(Image._fields[1:], image[1:], strict=True))
