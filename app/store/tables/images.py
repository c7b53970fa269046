"""Tables of images and their thumbnails."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table, Text, false

from app.store.tables.columns import ImageId, Moment, of_image, required, schema

images = Table(
    "images",
    schema,
    Column("id", ImageId, primary_key=True),
    Column("key", Text, unique=True),
    required("name", Text),
    required("sha256", Text),
    required("media_type", Text),
    required("width", Integer),
    required("height", Integer),
    required("tags", JSON),
    required("metadata", JSON),
    required("in_place", Boolean),
    required("created_at", Moment),
    required("revision", BigInteger, index=True),  # This is of its last change of any kind.
    required("values_revision", BigInteger, index=True),  # This is of the last change that an index must see.
    Column("path", LargeBinary),  # A path need not be UTF-8.
    required("missing", Boolean, server_default=false()),
    Index(None, "sha256", "name"),
    sqlite_autoincrement=True,
)
thumbnails = Table("thumbnails", schema, of_image(primary_key=True), required("data", LargeBinary))
