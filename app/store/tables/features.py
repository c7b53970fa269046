"""Tables of the features that a collection has, and of what each image has of them."""

from sqlalchemy import JSON, BigInteger, Column, Index, LargeBinary, Table, Text

from app.store.tables.columns import Moment, of_image, required, schema

features = Table(
    "features",
    schema,
    Column("name", Text, primary_key=True),
    required("version", Text),
    required("kind", Text),
    required("state", Text),
    required("options", JSON),
    required("former_versions", JSON),
    required("revision", BigInteger),
)
feature_values = Table(
    "feature_values",
    schema,
    of_image(primary_key=True),
    Column("feature", Text, primary_key=True),
    required("data", LargeBinary),  # A vector is stored as little-endian float32.
    required("version", Text, server_default=""),
)
# A gap is a feature that an image should have and lacks. These rows are the queue of the backfill.
gaps = Table(
    "gaps",
    schema,
    of_image(primary_key=True),
    Column("feature", Text, primary_key=True),
    Column("failure", Text),  # It is null until an attempt has failed.
    required("due_at", Moment),
    Index("gaps_due_idx", "feature", "due_at"),
)
