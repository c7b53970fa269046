"""Tables that keep the processes of one collection in step."""

from sqlalchemy import JSON, BigInteger, Column, Table, Text

from app.store.tables.columns import TRANSIENT, ImageId, Moment, required, schema

# This has one row, whose lock puts all changes to images in one order.
collection = Table(
    "collection",
    schema,
    Column("uid", Text, primary_key=True),
    required("revision", BigInteger),
    required("horizon", BigInteger),  # Tombstones up to this revision have been cleared.
    required("catalogue_token", Text),  # It changes whenever the table of features does.
    info=TRANSIENT,
)
tombstones = Table(
    "tombstones",
    schema,
    Column("image_id", ImageId, primary_key=True, autoincrement=False),
    required("revision", BigInteger, index=True),
    required("deleted_at", Moment),
    info=TRANSIENT,
)
# An index snapshot is trusted only by a database that remembers its token.
checkpoints = Table(
    "checkpoints",
    schema,
    Column("token", Text, primary_key=True),
    required("revision", BigInteger),
    info=TRANSIENT,
)
discarded_files = Table("discarded_files", schema, Column("sha256", Text, primary_key=True), info=TRANSIENT)
jobs = Table(
    "jobs",
    schema,
    Column("id", Text, primary_key=True),
    required("progress", JSON),
    required("updated_at", Moment),
    info=TRANSIENT,
)
