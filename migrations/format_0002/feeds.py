"""Feeds are remembered."""


def upgrade() -> None:
    pass
