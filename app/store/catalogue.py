"""The catalogue: one row for each feature that the collection has."""

import secrets
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, delete, select

from app.store import revisions
from app.store.database import upsert
from app.store.tables.features import features, gaps

State = Literal["filling", "ready"]
"""A feature is used only once it is ready, which means that it has been attempted on every image."""


class Entry(NamedTuple):
    name: str
    version: str
    kind: str
    state: State
    options: dict[str, Any]
    """What a process needs to rebuild the feature, such as the name of its model."""
    former_versions: list[str]
    revision: int
    """When this row last changed. An index of the feature that is older than this cannot be trusted."""


def entries(db: Connection) -> dict[str, Entry]:
    return {row.name: Entry(*row) for row in db.execute(select(features).order_by(features.c.name))}


def names(db: Connection) -> list[str]:
    return list(db.scalars(select(features.c.name)))


def put(db: Connection, entry: Entry) -> None:
    """Add or replace an entry. The caller holds the revision lock."""
    db.execute(upsert(db, features), entry._asdict())
    announce_change(db)


def remove(db: Connection, name: str) -> None:
    """Take a feature out of use. Its values stay, so that taking it into use again costs little."""
    db.execute(delete(features).where(features.c.name == name))
    db.execute(delete(gaps).where(gaps.c.feature == name))
    announce_change(db)


def announce_change(db: Connection) -> None:
    """Make every process read the catalogue again."""
    revisions.amend(db, catalogue_token=secrets.token_hex(8))
