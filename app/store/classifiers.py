"""Classifier definitions. Fitting is quick, so only the examples are stored."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, delete, select

from app.errors import NotFound
from app.store.database import upsert
from app.store.tables.classifiers import classifiers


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


def replace_images(db: Connection, successors: Mapping[int, int]) -> None:
    """Give each successor the place of its image, in every classifier in which it has none of its own."""
    for name, definition in db.execute(select(classifiers)).all():
        listed = {image_id for ids in definition["examples"].values() for image_id in ids}
        if listed.isdisjoint(successors):
            continue
        for ids in definition["examples"].values():
            for place, image_id in enumerate(ids):
                successor = successors.get(image_id)
                if successor and successor not in listed:
                    ids[place] = successor
                    listed.add(successor)
        put(db, name, definition)
