"""Feeds are remembered."""

import sqlalchemy as sa
from alembic import op

from migrations.format_0002.columns import IMAGE_ID, primary_key, required


def upgrade() -> None:
    op.create_table(
        "feed_entries",
        required("feed", sa.Text),
        required("key", sa.Text),
        sa.Column("added_id", IMAGE_ID),
        required("tags", sa.JSON),
        required("fields", sa.JSON),
        required("file", sa.Text),
        required("size", sa.BigInteger),
        required("modified_ns", sa.BigInteger),
        required("sha256", sa.Text),
        required("digest", sa.Text),
        primary_key("feed_entries", "feed", "key"),
    )
    op.create_index("feed_entries_key_idx", "feed_entries", ["key"])
