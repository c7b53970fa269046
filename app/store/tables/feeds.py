"""Tables of what each feed has set."""

from sqlalchemy import JSON, BigInteger, Column, Table, Text

from app.store.tables.columns import ImageId, required, schema

feed_entries = Table(
    "feed_entries",
    schema,
    Column("feed", Text, primary_key=True),
    Column("key", Text, primary_key=True, index=True),
    # This is no foreign key. An entry outlives an image that is merged away, since its key lives on in the keeper.
    Column("added_id", ImageId),
    required("tags", JSON),
    required("fields", JSON),
    required("file", Text),
    required("size", BigInteger),
    required("modified_ns", BigInteger),
    required("sha256", Text),
    required("digest", Text),
)
