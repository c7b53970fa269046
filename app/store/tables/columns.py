"""The schema that all tables belong to, and the kinds of column that they share."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import BigInteger, Column, DateTime, Dialect, ForeignKey, Integer, MetaData, TypeDecorator

schema = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_name)s_key",
        "ix": "%(table_name)s_%(column_0_name)s_idx",
    }
)

TRANSIENT = {"transient": True}
"""The `info` of a table that only coordinates running processes. Backups hold every other table."""

ImageId = BigInteger().with_variant(Integer, "sqlite")  # On SQLite, only INTEGER counts up by itself.


class Moment(TypeDecorator[datetime]):
    """A time in UTC, alike on both databases."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


def required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def of_image(**options: Any) -> Column[int]:
    """The id of the image that a row belongs to, and is deleted with."""
    return Column("image_id", ImageId, ForeignKey("images.id", ondelete="CASCADE"), nullable=False, **options)
