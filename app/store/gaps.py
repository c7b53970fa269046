"""The features that images should have and lack, and when to try them next."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, Select, bindparam, delete, exists, func, insert, literal, select, update

from app.store.database import upsert
from app.store.tables.columns import Moment, now
from app.store.tables.features import feature_values, gaps
from app.store.tables.images import images

RETRY_AFTER = timedelta(hours=1)
_HAS_FAILED = gaps.c.failure.is_not(None)
_CLOSE = delete(gaps).where(gaps.c.image_id == bindparam("id"), gaps.c.feature == bindparam("name"))


class Failure(NamedTuple):
    id: int
    name: str
    reason: str
    retry_at: datetime


def open_for_feature(db: Connection, name: str, version: str) -> bool:
    """Open a gap for every image that lacks this version of a feature, and say whether there is any."""
    has_it = exists().where(
        feature_values.c.image_id == images.c.id,
        feature_values.c.feature == name,
        feature_values.c.version == version,
    )
    lacking = select(images.c.id, literal(name), literal(now(), Moment)).where(~has_it)
    db.execute(delete(gaps).where(gaps.c.feature == name))
    db.execute(insert(gaps).from_select(["image_id", "feature", "due_at"], lacking))
    return any_due(db, [name])


def open_for_image(db: Connection, image_id: int, failures: Mapping[str, str | None]) -> None:
    """Open a gap for each named feature. One with no failure has not been attempted, and is due at once."""
    rows = [
        {
            "image_id": image_id,
            "feature": name,
            "failure": failure,
            "due_at": now() + RETRY_AFTER if failure else now(),
        }
        for name, failure in failures.items()
    ]
    if rows:
        db.execute(upsert(db, gaps), rows)


def close(db: Connection, image_id: int, names: Collection[str]) -> None:
    close_many(db, {image_id: names})


def close_many(db: Connection, names_by_id: Mapping[int, Collection[str]]) -> None:
    rows = [{"id": image_id, "name": name} for image_id, names in names_by_id.items() for name in names]
    if rows:
        db.execute(_CLOSE, rows)


def of_images(db: Connection, ids: Sequence[int]) -> set[tuple[int, str]]:
    """The image id and the feature's name of each gap."""
    return set(db.execute(select(gaps.c.image_id, gaps.c.feature).where(gaps.c.image_id.in_(ids))))


def any_due(db: Connection, names: Collection[str]) -> bool:
    return db.scalar(_due(names).limit(1)) is not None


def due_images(db: Connection, names: Collection[str]) -> list[int]:
    return sorted(db.scalars(_due(names).distinct()))


def retry_now(db: Connection, ids: Sequence[int] | None = None) -> None:
    """Make the failures of these images due, or else all failures."""
    statement = update(gaps).where(_HAS_FAILED).values(due_at=now())
    db.execute(statement if ids is None else statement.where(gaps.c.image_id.in_(ids)))


def count_failed_images(db: Connection) -> int:
    return db.execute(select(func.count(gaps.c.image_id.distinct())).where(_HAS_FAILED)).scalar_one()


def first_failures(db: Connection, limit: int) -> list[Failure]:
    """One failure for each of the first images that have any."""
    failed = (
        select(
            gaps.c.image_id, func.min(gaps.c.failure).label("reason"), func.min(gaps.c.due_at).label("due")
        )
        .where(_HAS_FAILED)
        .group_by(gaps.c.image_id)
        .order_by(gaps.c.image_id)
        .limit(limit)
        .subquery()
    )
    named = select(images.c.id, images.c.name, failed.c.reason, failed.c.due).join_from(failed, images)
    return [Failure(*row) for row in db.execute(named.order_by(images.c.id))]


def _due(names: Collection[str]) -> Select[int]:
    return select(gaps.c.image_id).where(gaps.c.feature.in_(names), gaps.c.due_at <= now())
