"""Tables of feedback sessions."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from app.store.tables.columns import ImageId, Moment, required, schema


def _of_session() -> Column[str]:
    return Column("session_id", Text, ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True)


sessions = Table(
    "sessions",
    schema,
    Column("id", Text, primary_key=True),
    required("search", JSON),
    required("method", Text),
    required("query_is_picture", Boolean),
    required("query_files", JSON),
    required("read_only", Boolean),
    required("size", BigInteger),
    required("edits", Integer),
    required("expires_at", Moment, index=True),
    Index("sessions_budget_idx", "read_only", "expires_at", "size"),
)
# A session keeps its own copy of the values of each example in its query, so that it outlives the images.
query_values = Table(
    "query_values",
    schema,
    _of_session(),
    Column("example", Integer, primary_key=True, autoincrement=False),
    Column("feature", Text, primary_key=True),
    required("version", Text),
    required("data", LargeBinary),
)
rounds = Table(
    "rounds",
    schema,
    _of_session(),
    Column("number", Integer, primary_key=True, autoincrement=False),
    required("relevant", Integer),
    required("irrelevant", Integer),
    required("weights", JSON),
    required("metric_version", Text),
    required("learned", LargeBinary),
)
# These are the marks that each round changed. Round 0 lists the images of the query, with the grade 0.
marks = Table(
    "marks",
    schema,
    _of_session(),
    Column("round", Integer, primary_key=True, autoincrement=False),
    Column("image_id", ImageId, primary_key=True, autoincrement=False, index=True),
    required("grade", Integer),
)
