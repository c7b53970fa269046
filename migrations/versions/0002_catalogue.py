"""A catalogue of features, sessions that store changes, remembered folders and stored duplicate groups."""

from migrations.format_0002 import catalogue, duplicates, feeds, files, folders, sessions, tags

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for step in (catalogue, sessions, folders, duplicates, feeds, files, tags):
        step.upgrade()
