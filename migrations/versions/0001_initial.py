"""The first schema."""

import uuid

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    image_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "checkpoints",
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("token", name="checkpoints_pkey"),
    )
    op.create_table(
        "classifiers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("definition", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="classifiers_pkey"),
    )
    op.create_table(
        "collection",
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("horizon", sa.BigInteger(), nullable=False),
        sa.Column("wanted", sa.JSON(), nullable=False),
        sa.Column("active", sa.JSON(), nullable=False),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("model_folder", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("uid", name="collection_pkey"),
    )
    op.create_table(
        "discarded_files",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("sha256", name="discarded_files_pkey"),
    )
    op.create_table(
        "images",
        sa.Column("id", image_id, nullable=False),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("metadata", sa.JSON(), nullable=False),
        sa.Column("in_place", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("values_revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="images_pkey"),
        sa.UniqueConstraint("key", name="images_key_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("images_revision_idx", "images", ["revision"])
    op.create_index("images_sha256_idx", "images", ["sha256", "name"])
    op.create_index("images_values_revision_idx", "images", ["values_revision"])
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("progress", sa.JSON(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="jobs_pkey"),
    )
    op.create_table(
        "sessions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("opening", sa.JSON(), nullable=False),
        sa.Column("query_values", sa.JSON(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="sessions_pkey"),
    )
    op.create_index("sessions_expires_at_idx", "sessions", ["expires_at"])
    op.create_table(
        "tombstones",
        sa.Column("image_id", image_id, autoincrement=False, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("deleted_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("image_id", name="tombstones_pkey"),
    )
    op.create_index("tombstones_revision_idx", "tombstones", ["revision"])
    op.create_table(
        "failures",
        sa.Column("image_id", image_id, nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("retry_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["image_id"], ["images.id"], name="failures_image_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("image_id", name="failures_pkey"),
    )
    op.create_index("failures_retry_at_idx", "failures", ["retry_at"])
    op.create_table(
        "feature_values",
        sa.Column("image_id", image_id, nullable=False),
        sa.Column("feature", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["image_id"], ["images.id"], name="feature_values_image_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("image_id", "feature", name="feature_values_pkey"),
    )
    op.create_table(
        "rounds",
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("marks", sa.JSON(), nullable=False),
        sa.Column("relevant", sa.Integer(), nullable=False),
        sa.Column("irrelevant", sa.Integer(), nullable=False),
        sa.Column("weights", sa.JSON(), nullable=False),
        sa.Column("metric_version", sa.Text(), nullable=False),
        sa.Column("learned", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_id"], ["sessions.id"], name="rounds_session_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session_id", "number", name="rounds_pkey"),
    )
    op.create_table(
        "sources",
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("image_id", image_id, nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("modified_ns", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["image_id"], ["images.id"], name="sources_image_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("path", name="sources_pkey"),
    )
    op.create_index("sources_image_id_idx", "sources", ["image_id"])
    op.create_table(
        "thumbnails",
        sa.Column("image_id", image_id, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["image_id"], ["images.id"], name="thumbnails_image_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("image_id", name="thumbnails_pkey"),
    )
    first_row = (
        "INSERT INTO collection (uid, revision, horizon, wanted, active) VALUES (:uid, 0, 0, '[]', '[]')"
    )
    op.execute(sa.text(first_row).bindparams(uid=uuid.uuid4().hex))
