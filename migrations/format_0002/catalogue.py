"""Features get a table of their own, values get a column for the version, and failures become gaps."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

from migrations.format_0002.columns import IMAGE_ID, deleted_with, name_and_version, primary_key, required

COLLECTION = sa.table(
    "collection",
    sa.column("wanted", sa.JSON),
    sa.column("active", sa.JSON),
    sa.column("model"),
    sa.column("model_folder"),
)
VALUES = sa.table("feature_values", sa.column("image_id"), sa.column("feature"), sa.column("version"))
IMAGES = sa.table("images", sa.column("id"))
FAILURES = sa.table("failures", sa.column("image_id"), sa.column("reason"))


def upgrade() -> None:
    collection = op.get_bind().execute(sa.select(COLLECTION)).one()
    _list_features(collection)
    _open_gaps(collection.wanted)
    _split_keys(collection.wanted)
    op.drop_table("failures")
    with op.batch_alter_table("collection") as table:
        for column in COLLECTION.columns:
            table.drop_column(column.name)
        table.add_column(required("catalogue_token", sa.Text, server_default=""))


def _list_features(collection: Any) -> None:
    features = op.create_table(
        "features",
        required("name", sa.Text),
        required("version", sa.Text),
        required("kind", sa.Text),
        required("state", sa.Text),
        required("options", sa.JSON),
        required("former_versions", sa.JSON),
        required("revision", sa.BigInteger),
        primary_key("features", "name"),
    )
    for key in collection.wanted:
        name, version = name_and_version(key)
        model = {"model": collection.model, "folder": collection.model_folder}
        entry = features.insert().values(
            name=name,
            version=version,
            kind="fingerprint" if name == "fingerprint" else "vector",
            state="ready" if key in collection.active else "filling",
            options=model if name == "semantic" else {},
            former_versions=[],
            revision=0,
        )
        op.execute(entry)


def _open_gaps(wanted: list[str]) -> None:
    gaps = op.create_table(
        "gaps",
        required("image_id", IMAGE_ID),
        required("feature", sa.Text),
        sa.Column("failure", sa.Text),
        required("due_at", sa.DateTime),
        primary_key("gaps", "image_id", "feature"),
        deleted_with("gaps", "image_id", "images.id"),
    )
    op.create_index("gaps_due_idx", "gaps", ["feature", "due_at"])
    now = sa.literal(datetime.now(UTC).replace(tzinfo=None))
    for key in wanted:
        has_it = sa.exists().where(VALUES.c.image_id == IMAGES.c.id, VALUES.c.feature == key)
        lacking = (
            sa.select(IMAGES.c.id, sa.literal(name_and_version(key)[0]), FAILURES.c.reason, now)
            .outerjoin(FAILURES, FAILURES.c.image_id == IMAGES.c.id)
            .where(~has_it)
        )
        op.execute(gaps.insert().from_select(gaps.columns.keys(), lacking))


def _split_keys(wanted: list[str]) -> None:
    """Of two versions of one feature, as an unfinished backfill leaves, only the wanted one is of any use."""
    op.add_column("feature_values", required("version", sa.Text, server_default=""))
    stored = op.get_bind().scalars(sa.select(VALUES.c.feature).distinct()).all()
    if not stored:
        return
    kept = {name_and_version(key)[0]: key for key in [*sorted(stored), *wanted]}
    if superseded := set(stored) - set(kept.values()):
        op.execute(sa.delete(VALUES).where(VALUES.c.feature.in_(superseded)))
    names = {key: name for name, key in kept.items()}
    versions = {key: name_and_version(key)[1] for key in names}
    op.execute(
        sa.update(VALUES).values(
            feature=sa.case(names, value=VALUES.c.feature), version=sa.case(versions, value=VALUES.c.feature)
        )
    )
