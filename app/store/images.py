"""Image rows."""

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, bindparam, delete, exc, func, insert, select, update

from app.errors import Conflict, unknown_image
from app.store import file_uses, refused_tags
from app.store.database import batches
from app.store.tables.collection import tombstones
from app.store.tables.columns import now
from app.store.tables.features import feature_values
from app.store.tables.images import images

FACTS = "facts"
"""The feature whose values are read with every image."""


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
    """Whether the original is the user's own file, and not one in the store."""
    created_at: datetime
    path: bytes | None = None
    """Where an in-place original lies."""
    missing: bool = False
    """Whether that original was absent at the last scan."""
    encoded_facts: bytes | None = None
    """The values of the feature `facts`. Saving an image leaves them alone."""

    @property
    def facts(self) -> dict[str, Any]:
        """What the file says about itself. It is empty until that has been read."""
        return dict(orjson.loads(self.encoded_facts or b"{}"))

    @property
    def original(self) -> Path | None:
        return Path(os.fsdecode(self.path)) if self.path else None


COLUMNS = Image._fields[:-1]
_WITH_FACTS = images.outerjoin(
    feature_values, (feature_values.c.image_id == images.c.id) & (feature_values.c.feature == FACTS)
)
_IMAGES = select(*(images.c[name] for name in COLUMNS), feature_values.c.data).select_from(_WITH_FACTS)
_BY_IDS = _IMAGES.where(images.c.id.in_(bindparam("batch", expanding=True)))
_BY_KEYS = _IMAGES.where(images.c.key.in_(bindparam("batch", expanding=True)))
_BY_BYTES = _IMAGES.where(images.c.sha256 == bindparam("sha256"))
_BY_BYTES_AND_NAME = _BY_BYTES.where(images.c.name == bindparam("name")).order_by(images.c.id)
_INSERT = insert(images)
_UPDATE = update(images).where(images.c.id == bindparam("image_id"))


def by_ids(db: Connection, ids: Sequence[int]) -> dict[int, Image]:
    rows = (row for batch in batches(ids) for row in db.execute(_BY_IDS, {"batch": batch}).all())
    return {image.id: image for image in map(Image._make, rows)}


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


def ids_with_bytes(db: Connection, sha256: str) -> list[int]:
    return sorted(db.scalars(select(images.c.id).where(images.c.sha256 == sha256)))


def with_bytes_and_name(db: Connection, sha256: str, name: str) -> list[Image]:
    return [Image(*row) for row in db.execute(_BY_BYTES_AND_NAME, {"sha256": sha256, "name": name})]


def column(db: Connection, which: ColumnElement[Any], ids: Sequence[int]) -> Iterator[tuple[int, Any]]:
    """Each image's id, with its value in one column of the table."""
    for batch in batches(ids):
        yield from db.execute(select(images.c.id, which).where(images.c.id.in_(batch)))


def count_in_place(db: Connection) -> int:
    return db.execute(select(func.count()).where(images.c.in_place)).scalar_one()


def add(db: Connection, image: Image, revision: int) -> Image:
    """Insert the image under a new id, whatever id it has now."""
    row = _row(image) | {"revision": revision, "values_revision": revision}
    primary_key = db.execute(_INSERT, row).inserted_primary_key
    assert primary_key is not None
    return image._replace(id=primary_key[0])


def save(db: Connection, changed: Iterable[Image], revision: int) -> None:
    changed = list(changed)
    refused_tags.overrule(db, {image.id: image.tags for image in changed})
    rows = [_row(image) | {"image_id": image.id, "revision": revision} for image in changed]
    try:
        if rows:
            db.execute(_UPDATE, rows)
    except exc.IntegrityError:
        raise Conflict("Another image has that key. Choose another, or first remove it there.") from None


def stamp(db: Connection, ids: Sequence[int], revision: int, *, for_indexes: bool) -> None:
    """Tell followers that these images' values have changed. Without `for_indexes`, only filters hear of it."""
    stamps = {"revision": revision, "values_revision": revision} if for_indexes else {"revision": revision}
    for batch in batches(ids):
        db.execute(update(images).where(images.c.id.in_(batch)).values(stamps))


def remove(db: Connection, image: Image, revision: int) -> None:
    db.execute(delete(images).where(images.c.id == image.id))
    db.execute(insert(tombstones).values(image_id=image.id, revision=revision, deleted_at=now()))
    if not image.in_place:
        file_uses.discard(db, image.sha256)


def _row(image: Image) -> dict[str, Any]:
    return {name: getattr(image, name) for name in COLUMNS if name != "id"}
