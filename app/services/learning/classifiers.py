"""The definitions of classifiers. Only examples are stored, so a classifier is always fitted to what is there."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from app import limits
from app.errors import Conflict, Invalid, TooLarge
from app.services.collection import View
from app.services.inputs import ImageId, Strict, Tag
from app.services.learning import buildings
from app.store import classifiers
from app.store.database import Database

BUILT_IN = "buildings"
Examples = Annotated[list[ImageId], Field(min_length=1, max_length=limits.EXAMPLES)]


class Definition(Strict):
    examples: dict[Tag, Examples] = Field(
        min_length=2, max_length=limits.CLASSES, examples=[{"horse": [1, 4], "other": [2, 9]}]
    )
    method: Literal["default", "bayes", "nearest"] = "default"
    features: list[str] | None = Field(None, min_length=1, description="All in use, if left out.")
    space: Literal["vector", "paper"] = "vector"

    @property
    def example_ids(self) -> list[int]:
        return [image_id for ids in self.examples.values() for image_id in ids]


def definitions(view: View) -> dict[str, Definition]:
    return {name: definition_of(view, name) for name in (BUILT_IN, *classifiers.names(view.db))}


def definition_of(view: View, name: str) -> Definition:
    """It leaves out the examples that have been deleted, and the classes that they leave empty."""
    if name == BUILT_IN:
        return Definition.model_construct(examples={label: [] for label in buildings.LABELS})
    definition = Definition(**classifiers.get(view.db, name))
    remaining = {}
    for label, ids in definition.examples.items():
        held = np.compress(view.index.holds(np.array(ids)), ids)
        if len(held):
            remaining[label] = held.tolist()
    return definition.model_copy(update={"examples": remaining})


def put_classifier(view: View, database: Database, name: str, definition: Definition) -> None:
    _require_own(name)
    ids = definition.example_ids
    if len(ids) > limits.EXAMPLES:
        raise TooLarge(f"A classifier takes at most {limits.EXAMPLES} examples. Send fewer.")
    if len(set(ids)) < len(ids):
        raise Invalid("An image is listed twice. Give each example once, under one label.")
    view.space.starting_weights(definition.features)  # This refuses features that are not in use.
    view.require(ids)
    with database.writing() as db:
        classifiers.put(db, name, definition.model_dump())


def delete_classifier(database: Database, name: str) -> None:
    _require_own(name)
    with database.writing() as db:
        classifiers.remove(db, name)


def _require_own(name: str) -> None:
    if name == BUILT_IN:
        raise Conflict(
            f"The classifier {BUILT_IN!r} is built in, and cannot be changed. Choose another name."
        )
