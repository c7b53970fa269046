"""What each image has of each feature. Values are always read by version, so versions are never mixed."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from sqlalchemy import Connection, bindparam, delete, select

from app.store.database import batches, upsert
from app.store.tables.features import feature_values

Values = Mapping[str, tuple[str, bytes]]
"""The version and the data, by the name of the feature."""

_ROWS = select(
    feature_values.c.image_id, feature_values.c.feature, feature_values.c.version, feature_values.c.data
).where(feature_values.c.image_id.in_(bindparam("ids", expanding=True)))
_OF_ONE_FEATURE = _ROWS.where(feature_values.c.feature.in_(bindparam("names", expanding=True)))
# As an expression, the condition makes the planner walk each image's rows once, and not probe for each feature.
_OF_MANY_FEATURES = _ROWS.where((feature_values.c.feature + "").in_(bindparam("names", expanding=True)))


def read(db: Connection, ids: Sequence[int], versions: Mapping[str, str]) -> Iterator[tuple[int, str, bytes]]:
    """The image id, the feature's name and the data, for each value of the wanted version, in no order."""
    statement = _OF_ONE_FEATURE if len(versions) == 1 else _OF_MANY_FEATURES
    for batch in batches(ids):
        for image_id, name, version, data in db.execute(
            statement, {"ids": batch, "names": [*versions]}
        ).all():
            if version == versions[name]:
                yield image_id, name, data


def put(db: Connection, image_id: int, values: Values) -> None:
    """Store the values, in place of any others of the same features."""
    put_many(db, {image_id: values})


def put_many(db: Connection, values_by_id: Mapping[int, Values]) -> None:
    rows = [
        {"image_id": image_id, "feature": name, "version": version, "data": data}
        for image_id, values in values_by_id.items()
        for name, (version, data) in values.items()
    ]
    if rows:
        db.execute(upsert(db, feature_values), rows)


def put_feature(db: Connection, name: str, version: str, data: Mapping[int, bytes]) -> None:
    """Store one feature's values, which are given by image id."""
    put_many(db, {image_id: {name: (version, each)} for image_id, each in data.items()})


def images_with(db: Connection, name: str) -> Sequence[int]:
    """Those that have values of the feature, in any version."""
    return db.scalars(select(feature_values.c.image_id).where(feature_values.c.feature == name)).all()


def clear_feature(db: Connection, name: str, ids: Sequence[int]) -> None:
    for batch in batches(ids):
        db.execute(
            delete(feature_values).where(
                feature_values.c.feature == name, feature_values.c.image_id.in_(batch)
            )
        )


def clear(db: Connection, image_id: int, keeping: Collection[str] = ()) -> None:
    """Remove an image's values, except those of the named features."""
    of_image = feature_values.c.image_id == image_id
    db.execute(delete(feature_values).where(of_image, feature_values.c.feature.not_in(keeping)))
