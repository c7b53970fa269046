"""Classifier definitions. Fitting is quick, so only the examples are stored."""

from typing import Any

from sqlalchemy import Connection, delete, select

from app.errors import NotFound
from app.store.database import upsert
from app.store.tables import classifiers


def names(db: Connection) -> list[str]:
    return sorted(db.scalars(select(classifiers.c.name)))


def get(db: Connection, name: str) -> dict[str, Any]:
    definition: dict[str, Any] | None = db.scalar(
        select(classifiers.c.definition).where(classifiers.c.name == name)
    )
    if definition is None:
        raise NotFound(f"No classifier is named {name!r}. List them with GET /classifiers.")
    return definition


def put(db: Connection, name: str, definition: dict[str, Any]) -> None:
    db.execute(upsert(db, classifiers), {"name": name, "definition": definition})


def remove(db: Connection, name: str) -> None:
    get(db, name)
    db.execute(delete(classifiers).where(classifiers.c.name == name))
