"""Classifiers over the collection. Only examples are stored, so a classifier is always fitted to what is there."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from app import limits
from app.errors import Conflict, Invalid, TooLarge
from app.services import buildings
from app.services.collection import Collection, View
from app.services.details import ImageId, Strict, Tag
from app.services.feature_set import stored_values
from app.services.options import Page
from app.services.progress import in_parallel
from app.settings import cores
from app.store import classifiers, images
from app.store.database import batches
from app.store.images import Image
from features.descriptor import Descriptor
from retrieval.learning.classifiers import fit
from retrieval.metric import Doubles, Floats, Ids

BUILT_IN = "buildings"
FITS_KEPT = 32
Examples = Annotated[list[ImageId], Field(min_length=1, max_length=limits.EXAMPLES)]


class Definition(Strict):
    examples: dict[Tag, Examples] = Field(
        min_length=2, max_length=limits.CLASSES, examples=[{"horse": [1, 4], "other": [2, 9]}]
    )
    method: Literal["default", "bayes", "nearest"] = "default"
    features: list[str] | None = Field(None, min_length=1, description="All in use, if left out.")
    space: Literal["vector", "paper"] = "vector"


class Match(NamedTuple):
    image: Image
    score: float


@dataclass(frozen=True)
class Fitted:
    labels: tuple[str, ...]
    scores: Callable[[Floats], Doubles]
    paper_features: tuple[Descriptor, ...] = ()
    """If any, the rows to score are these features' values, and not ranking vectors."""


class Classifiers:
    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._fits: dict[bytes, Fitted] = {}

    def definitions(self) -> dict[str, Definition]:
        with self._collection.view() as view:
            return {name: _definition(view, name) for name in (BUILT_IN, *classifiers.names(view.db))}

    def definition(self, name: str) -> Definition:
        with self._collection.view() as view:
            return _definition(view, name)

    def put(self, name: str, definition: Definition) -> None:
        _require_own(name)
        ids = np.concatenate(list(definition.examples.values()))
        if len(ids) > limits.EXAMPLES:
            raise TooLarge(f"A classifier takes at most {limits.EXAMPLES} examples. Send fewer.")
        if len(np.unique(ids)) < len(ids):
            raise Invalid("An image is listed twice. Give each example once, under one label.")
        with self._collection.view() as view:
            view.space.require(definition.features or ())
            view.require(ids)
            self._fit(view, definition)
        with self._collection.database.writing() as db:
            classifiers.put(db, name, definition.model_dump())

    def delete(self, name: str) -> None:
        _require_own(name)
        with self._collection.database.writing() as db:
            classifiers.remove(db, name)

    def classify(self, name: str, image: int | bytes) -> dict[str, float]:
        """Each label's g for a stored image or an upload."""
        with self._collection.view() as view:
            fitted = self._fitted(view, name)
            if isinstance(image, bytes):
                descriptors = fitted.paper_features or tuple(view.space.descriptors.values())
                by_key = self._collection.extractor.describe(image, descriptors).values
                values = {d.name: by_key[d.key][None] for d in descriptors}
                rows = (
                    _paper_rows(values, descriptors) if fitted.paper_features else view.space.vectors(values)
                )
            else:
                rows = _rows(view, view.require([image]), fitted.paper_features)
        return dict(zip(fitted.labels, fitted.scores(rows)[0].tolist(), strict=True))

    def best_matches(self, name: str, label: str, page: Page) -> list[Match]:
        with self._collection.view() as view:
            fitted = self._fitted(view, name)
            if label not in fitted.labels:
                raise Invalid(
                    f"The classifier has no label {label!r}. Choose from {', '.join(fitted.labels)}."
                )
            scores = _all_scores(view, fitted, label)
            ids = np.flatnonzero(view.allowed(page))
            if len(ids) > (count := page.offset + page.k):
                ids = ids[scores[ids] >= np.partition(scores[ids], -count)[-count]]
            best = ids[np.argsort(-scores[ids], kind="stable")][page.offset : count]
            return [
                Match(image, float(scores[image.id])) for image in images.in_order(view.db, best.tolist())
            ]

    def _fitted(self, view: View, name: str) -> Fitted:
        if name == BUILT_IN:
            built_in = buildings.built_in(view.space)
            return Fitted(tuple(built_in.labels), built_in.scores)
        return self._fit(view, _definition(view, name))

    def _fit(self, view: View, definition: Definition) -> Fitted:
        space, examples = view.space, definition.examples
        if len(examples) < 2:
            raise Conflict(
                "Fewer than two classes still have examples. PUT the classifier again with new ones."
            )
        weights = space.surviving_weights(definition.features, None)
        chosen = (d for d, weight in zip(space.descriptors.values(), weights, strict=True) if weight > 0)
        paper_features = tuple(chosen) if definition.space == "paper" else ()
        rows = _rows(view, np.concatenate(list(examples.values())), paper_features)
        identity = hashlib.sha256(f"{space.version} {definition!r}".encode() + rows.tobytes()).digest()
        if fitted := self._fits.get(identity):
            return fitted
        labels = np.repeat(np.arange(len(examples)), [len(ids) for ids in examples.values()])
        if paper_features:
            classifier = fit(definition.method, rows, labels)
        else:
            classifier = fit(definition.method, rows, labels, space.layout, weights)
        fitted = Fitted(tuple(examples), classifier.scores, paper_features)
        self._fits = dict([*self._fits.items(), (identity, fitted)][-FITS_KEPT:])
        return fitted


def _require_own(name: str) -> None:
    if name == BUILT_IN:
        raise Conflict(
            f"The classifier {BUILT_IN!r} is built in, and cannot be changed. Choose another name."
        )


def _definition(view: View, name: str) -> Definition:
    """Without the examples that have been deleted, or the classes that they leave empty."""
    if name == BUILT_IN:
        return Definition.model_construct(
            examples={label: [] for label in buildings.built_in(view.space).labels}
        )
    definition = Definition(**classifiers.get(view.db, name))
    held = {
        label: np.compress(view.index.holds(np.array(ids)), ids) for label, ids in definition.examples.items()
    }
    return definition.model_copy(
        update={"examples": {label: ids.tolist() for label, ids in held.items() if len(ids)}}
    )


def _rows(view: View, ids: Ids, paper_features: tuple[Descriptor, ...]) -> Floats:
    if not paper_features:
        return view.index.vectors(ids)
    return _paper_rows(stored_values(view.db, ids.tolist(), paper_features), paper_features)


def _paper_rows(values: Mapping[str, Floats], descriptors: tuple[Descriptor, ...]) -> Floats:
    return np.hstack([values[descriptor.name][:, : descriptor.paper_size] for descriptor in descriptors])


def _all_scores(view: View, fitted: Fitted, label: str) -> Doubles:
    """By id, from one pass over the collection on every core."""
    index, column = view.index, fitted.labels.index(label)
    if fitted.paper_features:
        chunks: Iterator[Floats] = (
            _rows(view, np.array(ids), fitted.paper_features) for ids in batches(index.ids.tolist())
        )
        rows = np.cumsum(index.present) - 1
    else:
        chunks, rows = index.chunks(), index.rows
    scores = in_parallel(lambda chunk: fitted.scores(chunk)[:, column], chunks, cores())
    return np.take(np.concatenate([*scores, [np.nan]]), rows)  # the row of an absent id is -1
