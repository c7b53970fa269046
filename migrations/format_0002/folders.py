"""Folders are remembered, and so are the files in them that were removed or refused."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from migrations.format_0002.columns import IMAGE_ID, deleted_with, primary_key, required


def upgrade() -> None:
    op.add_column("images", sa.Column("path", sa.LargeBinary))
    op.add_column("images", required("missing", sa.Boolean, server_default=sa.false()))
    op.execute(
        "UPDATE images SET path ="
        " (SELECT path FROM sources WHERE image_id = images.id ORDER BY modified_ns DESC LIMIT 1)"
        " WHERE in_place"
    )
    op.execute("CREATE TABLE former_sources AS SELECT * FROM sources")
    op.drop_table("sources")
    _create_tables()
    op.execute(
        "INSERT INTO sources"
        " (path, sha256, name, image_id, copy_id, state, size, modified_ns, changed_ns, inode)"
        " SELECT former_sources.path, sha256, name, id, CASE WHEN NOT in_place THEN id END,"
        " 'present', size, modified_ns, 0, 0 FROM former_sources JOIN images ON images.id = image_id"
    )
    op.drop_table("former_sources")
    for column in ("sha256", "image_id", "copy_id", "size"):
        op.create_index(f"sources_{column}_idx", "sources", [column])


def _create_tables() -> None:
    op.create_table(
        "folders",
        required("id", sa.Integer, autoincrement=False),
        required("path", sa.LargeBinary),
        required("in_place", sa.Boolean),
        required("exclude", sa.JSON),
        sa.Column("scanned_at", sa.DateTime),
        sa.Column("seen_by", sa.Text),
        sa.Column("seen_at", sa.DateTime),
        required("requests", sa.Integer),
        required("requests_met", sa.Integer),
        primary_key("folders", "id"),
        sa.UniqueConstraint("path", name="folders_path_key"),
    )
    op.create_table(
        "sources",
        required("path", sa.LargeBinary),
        required("sha256", sa.Text),
        required("name", sa.Text),
        sa.Column("image_id", IMAGE_ID),
        sa.Column("copy_id", IMAGE_ID),
        required("state", sa.Text),
        *_stamp(),
        primary_key("sources", "path", "sha256"),
        sa.ForeignKeyConstraint(
            ["image_id"], ["images.id"], name="sources_image_id_fkey", ondelete="SET NULL"
        ),
        deleted_with("sources", "copy_id", "images.id"),
    )
    op.create_table(
        "refused_files",
        required("path", sa.LargeBinary),
        required("reading", sa.Text),
        required("kind", sa.Text),
        sa.Column("reason", sa.Text),
        *_stamp(),
        primary_key("refused_files", "path"),
    )


def _stamp() -> list[sa.Column[Any]]:
    return [required(name, sa.BigInteger) for name in ("size", "modified_ns", "changed_ns", "inode")]
