"""What several steps share."""

from typing import Any

import sqlalchemy as sa

IMAGE_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def primary_key(table: str, *columns: str) -> sa.PrimaryKeyConstraint:
    return sa.PrimaryKeyConstraint(*columns, name=f"{table}_pkey")


def deleted_with(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [parent], name=f"{table}_{column}_fkey", ondelete="CASCADE")


def name_and_version(key: str) -> tuple[str, str]:
    """Format 0001 joined the two with a hyphen. A wrong split costs only a backfill."""
    name, _, version = key.rpartition("-")
    return name, version
