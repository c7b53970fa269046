"""A round stores only the marks that it changed, and a query's values are stored as bytes."""

import struct
from typing import Any

import sqlalchemy as sa
from alembic import op

from migrations.format_0002.columns import IMAGE_ID, deleted_with, name_and_version, primary_key, required

OLD_SESSIONS = sa.table(
    "old_sessions",
    sa.column("id"),
    sa.column("opening", sa.JSON),
    sa.column("query_values", sa.JSON),
    sa.column("expires_at", sa.DateTime),
)
OLD_ROUNDS = sa.table("old_rounds", sa.column("session_id"), sa.column("number"), sa.column("marks", sa.JSON))
ROUND_COLUMNS = "session_id, number, relevant, irrelevant, weights, metric_version, learned"


def upgrade() -> None:
    # SQLite cannot rebuild a table that others refer to without deleting their rows, so both are set aside.
    for table in ("rounds", "sessions"):
        op.execute(f"CREATE TABLE old_{table} AS SELECT * FROM {table}")
        op.drop_table(table)
    op.create_index("old_sessions_idx", "old_sessions", ["id"])
    op.create_index("old_rounds_idx", "old_rounds", ["session_id"])
    sessions, query_values, marks = _create_tables()

    db = op.get_bind()
    for session_id in db.scalars(sa.select(OLD_SESSIONS.c.id)).all():
        old = db.execute(sa.select(OLD_SESSIONS).where(OLD_SESSIONS.c.id == session_id)).one()
        op.bulk_insert(sessions, [_session(old)])
        op.bulk_insert(query_values, _query_values(old))
        op.bulk_insert(marks, _changes(old))
    op.execute(f"INSERT INTO rounds ({ROUND_COLUMNS}) SELECT {ROUND_COLUMNS} FROM old_rounds")
    op.drop_table("old_rounds")
    op.drop_table("old_sessions")


def _session(old: Any) -> dict[str, Any]:
    opening = old.opening
    is_whole_stored_image = opening["sha256"] and not opening["region"]
    return {
        "id": old.id,
        "search": {name: opening[name] for name in ("tag", "where", "features", "weights", "region")},
        "method": opening["method"],
        "query_is_picture": opening["is_picture"],
        "query_files": [opening["sha256"]] if is_whole_stored_image else [],
        "read_only": False,
        "size": 0,  # Only the sessions of the read-only key have a budget.
        "edits": 0,
        "expires_at": old.expires_at,
    }


def _query_values(old: Any) -> list[dict[str, Any]]:
    rows = []
    for key, numbers in old.query_values.items():
        name, version = name_and_version(key)
        data = struct.pack(f"<{len(numbers)}f", *numbers)
        rows.append({"session_id": old.id, "example": 0, "feature": name, "version": version, "data": data})
    return rows


def _changes(old: Any) -> list[dict[str, Any]]:
    """Each old round held all the marks so far."""
    changes = [(0, old.opening["image_id"], 0)] if old.opening["image_id"] else []
    rounds = sa.select(OLD_ROUNDS.c.number, OLD_ROUNDS.c.marks).where(OLD_ROUNDS.c.session_id == old.id)
    before: dict[str, int] = {}
    for number, after in op.get_bind().execute(rounds.order_by(OLD_ROUNDS.c.number)):
        changed = [image for image in before | after if before.get(image) != after.get(image)]
        changes += [(number, int(image), after.get(image, 0)) for image in changed]
        before = after
    return [
        {"session_id": old.id, "round": number, "image_id": image_id, "grade": grade}
        for number, image_id, grade in changes
    ]


def _create_tables() -> tuple[sa.Table, sa.Table, sa.Table]:
    sessions = op.create_table(
        "sessions",
        required("id", sa.Text),
        required("search", sa.JSON),
        required("method", sa.Text),
        required("query_is_picture", sa.Boolean),
        required("query_files", sa.JSON),
        required("read_only", sa.Boolean),
        required("size", sa.BigInteger),
        required("edits", sa.Integer),
        required("expires_at", sa.DateTime),
        primary_key("sessions", "id"),
    )
    op.create_index("sessions_expires_at_idx", "sessions", ["expires_at"])
    op.create_index("sessions_budget_idx", "sessions", ["read_only", "expires_at", "size"])
    query_values = op.create_table(
        "query_values",
        required("session_id", sa.Text),
        required("example", sa.Integer, autoincrement=False),
        required("feature", sa.Text),
        required("version", sa.Text),
        required("data", sa.LargeBinary),
        primary_key("query_values", "session_id", "example", "feature"),
        deleted_with("query_values", "session_id", "sessions.id"),
    )
    op.create_table(
        "rounds",
        required("session_id", sa.Text),
        required("number", sa.Integer, autoincrement=False),
        required("relevant", sa.Integer),
        required("irrelevant", sa.Integer),
        required("weights", sa.JSON),
        required("metric_version", sa.Text),
        required("learned", sa.LargeBinary),
        primary_key("rounds", "session_id", "number"),
        deleted_with("rounds", "session_id", "sessions.id"),
    )
    marks = op.create_table(
        "marks",
        required("session_id", sa.Text),
        required("round", sa.Integer, autoincrement=False),
        required("image_id", IMAGE_ID, autoincrement=False),
        required("grade", sa.Integer),
        primary_key("marks", "session_id", "round", "image_id"),
        deleted_with("marks", "session_id", "sessions.id"),
    )
    op.create_index("marks_image_id_idx", "marks", ["image_id"])
    return sessions, query_values, marks
