"""The small JPEG that the database keeps of each image."""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, select

from app.errors import unknown_image
from app.store.database import upsert
from app.store.tables.images import thumbnails

_DATA = select(thumbnails.c.data).where(thumbnails.c.image_id == bindparam("id"))


def find(db: Connection, image_id: int) -> bytes | None:
    data: bytes | None = db.scalar(_DATA, {"id": image_id})
    return data


def get(db: Connection, image_id: int) -> bytes:
    data = find(db, image_id)
    if data is None:
        raise unknown_image(image_id)
    return data


def present(db: Connection, ids: Sequence[int]) -> set[int]:
    """Those of the ids that have a thumbnail."""
    return set(db.scalars(select(thumbnails.c.image_id).where(thumbnails.c.image_id.in_(ids))))


def put(db: Connection, image_id: int, data: bytes) -> None:
    db.execute(upsert(db, thumbnails), {"image_id": image_id, "data": data})
