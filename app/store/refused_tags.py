"""Which images were refused for which tags. No image is refused for a tag that it has."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import Connection, bindparam, delete, select

from app.store.database import batches, upsert
from app.store.tables.tags import refused_tags

_IMAGE_IDS = (
    select(refused_tags.c.image_id)
    .where(refused_tags.c.tag == bindparam("tag"))
    .order_by(refused_tags.c.image_id)
)
_OF_IMAGES = select(refused_tags).where(refused_tags.c.image_id.in_(bindparam("batch", expanding=True)))
_REMOVE = delete(refused_tags).where(
    refused_tags.c.tag == bindparam("name"), refused_tags.c.image_id == bindparam("id")
)


def image_ids(db: Connection, tag: str) -> Sequence[int]:
    return db.scalars(_IMAGE_IDS, {"tag": tag}).all()


def add(db: Connection, tag: str, ids: Iterable[int]) -> None:
    if rows := [{"tag": tag, "image_id": image_id} for image_id in ids]:
        db.execute(upsert(db, refused_tags), rows)


def remove(db: Connection, tag: str, ids: Iterable[int]) -> None:
    if rows := [{"name": tag, "id": image_id} for image_id in ids]:
        db.execute(_REMOVE, rows)


def remove_tag(db: Connection, tag: str) -> None:
    db.execute(delete(refused_tags).where(refused_tags.c.tag == tag))


def overrule(db: Connection, tags_by_id: Mapping[int, Sequence[str]]) -> None:
    """Forget the refusals of tags that these images now have."""
    tagged = [image_id for image_id, tags in tags_by_id.items() if tags]
    for tag, image_id in _of_images(db, tagged):
        if tag in tags_by_id[image_id]:
            remove(db, tag, [image_id])


def inherit(db: Connection, keeper_id: int, other_ids: Sequence[int]) -> None:
    """Refuse an image for all that the others are refused for. Saving it then overrules those that it has."""
    for tag in {tag for tag, _ in _of_images(db, other_ids)}:
        add(db, tag, [keeper_id])


def _of_images(db: Connection, ids: Sequence[int]) -> list[tuple[str, int]]:
    return [row for batch in batches(ids) for row in db.execute(_OF_IMAGES, {"batch": batch})]
