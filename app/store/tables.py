"""The schema. A change here needs a migration."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)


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


ImageId = BigInteger().with_variant(Integer, "sqlite")  # only INTEGER counts up by itself there
schema = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_name)s_key",
        "ix": "%(table_name)s_%(column_0_name)s_idx",
    }
)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _of_image(**options: Any) -> Column[int]:
    return Column("image_id", ImageId, ForeignKey("images.id", ondelete="CASCADE"), nullable=False, **options)


collection = Table(
    "collection",  # one row, whose lock puts all changes to images in one order
    schema,
    Column("uid", Text, primary_key=True),
    _required("revision", BigInteger),
    _required("horizon", BigInteger),  # tombstones up to this revision have been cleared
    _required("wanted", JSON),  # keys of the features that every image should have
    _required("active", JSON),  # those of them that have been attempted on every image
    Column("model", Text),
    Column("model_folder", Text),
)
images = Table(
    "images",
    schema,
    Column("id", ImageId, primary_key=True),
    Column("key", Text, unique=True),
    _required("name", Text),
    _required("sha256", Text),
    _required("media_type", Text),
    _required("width", Integer),
    _required("height", Integer),
    _required("tags", JSON),
    _required("metadata", JSON),
    _required("in_place", Boolean),
    _required("created_at", Moment),
    _required("revision", BigInteger, index=True),  # of its last change of any kind
    _required("values_revision", BigInteger, index=True),
    Index(None, "sha256", "name"),
    sqlite_autoincrement=True,
)
feature_values = Table(
    "feature_values",
    schema,
    _of_image(primary_key=True),
    Column("feature", Text, primary_key=True),  # name and version, so that versions can never be mixed
    _required("data", LargeBinary),  # little-endian float32
)
failures = Table(
    "failures",  # images that lack a wanted feature
    schema,
    _of_image(primary_key=True),
    _required("reason", Text),
    _required("retry_at", Moment, index=True),
)
thumbnails = Table("thumbnails", schema, _of_image(primary_key=True), _required("data", LargeBinary))
sources = Table(
    "sources",  # the files that `add` has seen
    schema,
    Column("path", LargeBinary, primary_key=True),  # a path need not be UTF-8
    _of_image(index=True),
    _required("size", BigInteger),
    _required("modified_ns", BigInteger),
)
tombstones = Table(
    "tombstones",
    schema,
    Column("image_id", ImageId, primary_key=True, autoincrement=False),
    _required("revision", BigInteger, index=True),
    _required("deleted_at", Moment),
)
discarded_files = Table("discarded_files", schema, Column("sha256", Text, primary_key=True))
checkpoints = Table(
    "checkpoints",  # an index snapshot is trusted only by a database that remembers it
    schema,
    Column("token", Text, primary_key=True),
    _required("revision", BigInteger),
)
sessions = Table(
    "sessions",
    schema,
    Column("id", Text, primary_key=True),
    _required("opening", JSON),
    _required("query_values", JSON),
    _required("expires_at", Moment, index=True),
)
rounds = Table(
    "rounds",
    schema,
    Column("session_id", Text, ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    _required("marks", JSON),
    _required("relevant", Integer),
    _required("irrelevant", Integer),
    _required("weights", JSON),
    _required("metric_version", Text),
    _required("learned", LargeBinary),  # the point, then the component weights, as little-endian float64
)
classifiers = Table(
    "classifiers", schema, Column("name", Text, primary_key=True), _required("definition", JSON)
)
jobs = Table(
    "jobs",
    schema,
    Column("id", Text, primary_key=True),
    _required("progress", JSON),
    _required("updated_at", Moment),
)
