"""Duplicate groups are stored."""


def upgrade() -> None:
    pass
