"""Feature values by image and feature key, and the images that lack some."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, bindparam, delete, exists, func, insert, or_, select, update

from app.store.database import batches, upsert
from app.store.tables import failures, feature_values, images

Values = NDArray[np.float32]

_READ = select(feature_values).where(
    feature_values.c.image_id.in_(bindparam("ids", expanding=True)),
    # As an expression, so that the planner walks each image's rows once instead of probing for each feature.
    (feature_values.c.feature + "").in_(bindparam("keys", expanding=True)),
)


def read(db: Connection, ids: Sequence[int], sizes: Mapping[str, int]) -> dict[str, Values]:
    """For each feature key, a matrix with a row for each of the distinct ids. Missing or misshapen values are NaN."""
    matrices = {key: np.full((len(ids), size), np.nan, "<f4") for key, size in sizes.items()}
    raw = {key: matrix.reshape(-1).view(np.uint8).data for key, matrix in matrices.items()}
    rows = {image_id: row for row, image_id in enumerate(ids)}
    for batch in batches(ids):
        for image_id, key, data in db.execute(_READ, {"ids": batch, "keys": list(sizes)}).all():
            if len(data) == 4 * sizes[key]:
                start = rows[image_id] * len(data)
                raw[key][start : start + len(data)] = data
    return matrices


def complete(db: Connection, ids: Sequence[int], sizes: Mapping[str, int]) -> set[int]:
    """Those of the ids that have finite values of every feature, or are listed as failures."""
    finite = np.ones(len(ids), bool)
    for matrix in read(db, ids, sizes).values():
        finite &= np.isfinite(matrix).all(axis=1)
    failed = db.scalars(select(failures.c.image_id).where(failures.c.image_id.in_(ids)))
    return {*np.compress(finite, ids).tolist(), *failed}


def keys_of(db: Connection, image_id: int) -> set[str]:
    return set(db.scalars(select(feature_values.c.feature).where(feature_values.c.image_id == image_id)))


def add(db: Connection, image_id: int, values: Mapping[str, Values]) -> None:
    rows = [
        {"image_id": image_id, "feature": key, "data": v.astype("<f4").tobytes()} for key, v in values.items()
    ]
    if rows:
        db.execute(insert(feature_values), rows)


def clear(db: Connection, image_id: int) -> None:
    db.execute(delete(feature_values).where(feature_values.c.image_id == image_id))
    clear_failure(db, image_id)


def clear_other_versions(db: Connection, name: str, key: str) -> None:
    feature = feature_values.c.feature
    db.execute(delete(feature_values).where(feature.startswith(f"{name}-", autoescape=True), feature != key))


def unattempted(db: Connection, keys: Collection[str]) -> Sequence[int]:
    """The images that lack one of these features, and are not listed as failures."""
    of_image = feature_values.c.image_id == images.c.id
    lacking = or_(*(~exists().where(of_image, feature_values.c.feature == key) for key in keys))
    failed = exists().where(failures.c.image_id == images.c.id)
    return db.scalars(select(images.c.id).where(lacking, ~failed).order_by(images.c.id)).all()


def note_failure(db: Connection, image_id: int, reason: str, retry_at: datetime) -> None:
    db.execute(upsert(db, failures), {"image_id": image_id, "reason": reason, "retry_at": retry_at})


def clear_failure(db: Connection, image_id: int) -> None:
    db.execute(delete(failures).where(failures.c.image_id == image_id))


def retry_failures(db: Connection, at: datetime) -> None:
    db.execute(update(failures).values(retry_at=at))


def failures_due(db: Connection, by: datetime) -> Sequence[int]:
    return db.scalars(select(failures.c.image_id).where(failures.c.retry_at <= by)).all()


def count_failures(db: Connection) -> int:
    return db.execute(select(func.count()).select_from(failures)).scalar_one()


def first_failures(db: Connection, limit: int) -> Sequence[Row[int, str, str, datetime]]:
    columns = images.c.id, images.c.name, failures.c.reason, failures.c.retry_at
    return db.execute(
        select(*columns).join_from(failures, images).order_by(failures.c.image_id).limit(limit)
    ).all()
