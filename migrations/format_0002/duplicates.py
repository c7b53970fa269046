"""Duplicate groups are stored. The tables start empty, so every image is compared in the background."""

import sqlalchemy as sa
from alembic import op

from migrations.format_0002.columns import IMAGE_ID, deleted_with, primary_key, required


def upgrade() -> None:
    op.create_table(
        "copies",
        required("image_id", IMAGE_ID),
        sa.Column("leader_id", IMAGE_ID),
        required("sha256", sa.Text),
        required("size", sa.BigInteger),
        required("pixels", sa.Double),
        required("unread", sa.Boolean),
        required("revision", sa.BigInteger),
        primary_key("copies", "image_id"),
        deleted_with("copies", "image_id", "images.id"),
        sa.ForeignKeyConstraint(
            ["leader_id"], ["images.id"], name="copies_leader_id_fkey", ondelete="SET NULL"
        ),
    )
    op.create_index("copies_leader_id_idx", "copies", ["leader_id"])
    op.create_index("copies_revision_idx", "copies", ["revision"])
    op.create_index("copies_sha256_idx", "copies", ["sha256", "leader_id"])
    op.create_table(
        "copies_progress",
        required("revision", sa.BigInteger, autoincrement=False),
        primary_key("copies_progress", "revision"),
    )
