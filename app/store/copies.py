"""Which image is a copy of which, and which images have still to be compared."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Connection,
    Executable,
    Row,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from app.store.database import batches, upsert
from app.store.tables.duplicates import copies, copies_progress
from app.store.tables.images import images


class Copy(NamedTuple):
    image_id: int
    leader_id: int | None
    sha256: str
    size: int
    pixels: float
    unread: bool = False


_IDS: BindParameter[Sequence[int]] = bindparam("ids", expanding=True)
_COPIES = select(*(copies.c[field] for field in Copy._fields))
_WITH_IMAGES = copies.join(images, images.c.id == copies.c.image_id)
_SIZES = select(images.c.id, images.c.width, images.c.height)
_FOLLOWS = copies.c.leader_id != copies.c.image_id

_PROGRESS = select(func.coalesce(func.max(copies_progress.c.revision), 0)).scalar_subquery()
_LOST_LEADER = copies.c.leader_id.is_(None)
_LAST_CHANGE = select(func.coalesce(func.max(images.c.revision), 0)).scalar_subquery()
_STATE = select(_PROGRESS, (_LAST_CHANGE > _PROGRESS) | exists().where(_LOST_LEADER))

_placed = copies.alias()
_A_TWIN = (
    select(_placed.c.image_id).where(_placed.c.sha256 == images.c.sha256, _placed.c.leader_id > 0).limit(1)
)
_TWINS = _COPIES.where(
    copies.c.image_id.in_(select(_A_TWIN.scalar_subquery()).select_from(images).where(images.c.id.in_(_IDS)))
)


def is_settled(db: Connection, revision: int) -> bool:
    """Whether every change up to `revision` has been compared."""
    progress, has_work = db.execute(_STATE).one()
    return progress >= revision or not has_work


def last_stamp(db: Connection) -> int:
    """It rises whenever proofs are stored, and once more at the end of their round."""
    latest = select(func.coalesce(func.max(copies.c.revision), 0)).scalar_subquery()
    return int(db.execute(select(latest + _PROGRESS)).scalar_one())


def set_progress(db: Connection, revision: int) -> None:
    db.execute(delete(copies_progress))
    db.execute(insert(copies_progress).values(revision=revision))


def _is_changed(db: Connection) -> ColumnElement[bool]:
    """The progress is read first. Not knowing it, Postgres would expect many changes, and read every image."""
    progress: int = db.execute(select(_PROGRESS)).scalar_one()
    return images.c.revision > progress


def replaced(db: Connection) -> Sequence[int]:
    """The images that have been given another picture since they were compared."""
    statement = select(images.c.id).select_from(_WITH_IMAGES)
    return db.scalars(statement.where(_is_changed(db), copies.c.sha256 != images.c.sha256)).all()


def unread(db: Connection, *, only_changed: bool) -> Sequence[int]:
    """The images whose originals a proof lacked, and that are not known to be missing still."""
    statement = select(images.c.id).select_from(_WITH_IMAGES).where(copies.c.unread, ~images.c.missing)
    return db.scalars(statement.where(_is_changed(db)) if only_changed else statement).all()


def new(db: Connection) -> list[int]:
    """The images that have never been compared, largest first."""
    return _largest_first(
        db, _SIZES.where(_is_changed(db), ~exists().where(copies.c.image_id == images.c.id))
    )


def leaderless(db: Connection) -> list[int]:
    """The images that have been put back in the queue, largest first."""
    return _largest_first(db, _SIZES.select_from(_WITH_IMAGES).where(_LOST_LEADER))


def get(db: Connection, image_id: int) -> Copy | None:
    row = db.execute(_COPIES.where(copies.c.image_id == image_id)).first()
    return Copy(*row) if row else None


def twins(db: Connection, ids: Sequence[int]) -> dict[str, Copy]:
    """By hash, one image that has a group and the same bytes as one of these."""
    return {row.sha256: Copy(*row) for row in db.execute(_TWINS, {"ids": ids})}


def put(db: Connection, placed: Collection[Copy], revision: int) -> None:
    if placed:
        db.execute(upsert(db, copies), [copy._asdict() | {"revision": revision} for copy in placed])


def mark_unread(db: Connection, ids: Sequence[int]) -> None:
    for batch in batches(ids):
        db.execute(update(copies).where(copies.c.image_id.in_(batch)).values(unread=True))


def dissolve(db: Connection, leader_ids: Sequence[int], revision: int) -> None:
    """Put the members of these leaders' groups back in the queue."""
    for batch in batches(leader_ids):
        db.execute(
            update(copies).where(copies.c.leader_id.in_(batch)).values(leader_id=None, revision=revision)
        )


def requeue(db: Connection, ids: Sequence[int], revision: int) -> None:
    """Put these images back in the queue, with any that were proved against them."""
    dissolve(db, ids, revision)
    for batch in batches(ids):
        db.execute(
            update(copies).where(copies.c.image_id.in_(batch)).values(leader_id=None, revision=revision)
        )


def changed_since(db: Connection, revision: int) -> Sequence[int]:
    return db.scalars(select(copies.c.image_id).where(copies.c.revision > revision)).all()


def count_changed_since(db: Connection, revision: int) -> int:
    return db.execute(select(func.count()).where(copies.c.revision > revision)).scalar_one()


def leaders(db: Connection, among: Sequence[int] | None = None) -> list[int]:
    """The images that lead a group, which may be of one."""
    statement = select(copies.c.image_id).where(~_FOLLOWS)
    if among is None:
        return sorted(db.scalars(statement))
    statement = statement.where(copies.c.image_id.in_(_IDS))
    return sorted(id for batch in batches(among) for id in db.scalars(statement, {"ids": batch}))


def followers(db: Connection) -> Sequence[int]:
    return db.scalars(select(copies.c.image_id).where(_FOLLOWS)).all()


def members(db: Connection, ids: Sequence[int]) -> Iterator[Row[*tuple[Any, ...]]]:
    """Those of the images that have a group, each with what decides whether to keep it."""
    facts = images.c.width, images.c.height, images.c.media_type, images.c.in_place, images.c.missing
    statement = _COPIES.add_columns(*facts).select_from(_WITH_IMAGES)
    for batch in batches(ids):
        yield from db.execute(statement.where(copies.c.image_id.in_(batch), ~_LOST_LEADER))


def _largest_first(db: Connection, sizes: Executable) -> list[int]:
    """In this order the best copy tends to come first, and so is seldom displaced."""
    return [id for _, id in sorted((-width * height, id) for id, width, height in db.execute(sizes))]
