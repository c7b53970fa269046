"""Fitting classifiers to their examples, and applying them."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from app.errors import Conflict, Invalid
from app.runtime.extraction import Extractor
from app.services.catalogue.space import Space
from app.services.catalogue.values import as_matrices, read_matrices
from app.services.collection import View
from app.services.filters import GroupedPage
from app.services.images import grouping
from app.services.learning import buildings
from app.services.learning.classifiers import BUILT_IN, Definition, definition_of
from app.store import images
from app.store.database import batches
from app.store.images import Image
from features.descriptor import Descriptor
from retrieval.grouping import best_of_groups
from retrieval.learning.classifiers import fit
from retrieval.metric import Doubles, Floats, Ids, Mask
from retrieval.scan.index import Neighbours
from retrieval.scan.joint import JointIndex

FITS_KEPT = 32


class ScoredImage(NamedTuple):
    image: Image
    score: float


@dataclass(frozen=True)
class Fitted:
    labels: tuple[str, ...]
    scores: Callable[[Floats], Doubles]
    space: Space
    """That of the rows to score. It leaves out the user's own features that the classifier does not read."""
    paper_features: tuple[Descriptor, ...] = ()
    """If there are any, the rows to score are these features' values, and not ranking vectors."""


class Fits:
    """The classifiers that were fitted last. Each is known by all that went into it, so none can be stale."""

    def __init__(self) -> None:
        self._recent: dict[bytes, Fitted] = {}

    def of(self, view: View, name: str) -> Fitted:
        if name == BUILT_IN:
            space = view.space.without_idle({})
            built_in = buildings.built_in(space)
            return Fitted(built_in.labels, built_in.scores, space)
        return self._fit(view, definition_of(view, name))

    def _fit(self, view: View, definition: Definition) -> Fitted:
        examples = definition.examples
        if len(examples) < 2:
            raise Conflict(
                "Fewer than two classes still have examples. PUT the classifier again with new ones."
            )
        shares = view.space.by_name(view.space.surviving_weights(definition.features, None))
        space = view.space.without_idle(shares)
        weights = space.weights_from(shares)
        chosen = [space.descriptors[name] for name, weight in space.by_name(weights).items() if weight > 0]
        paper_features = tuple(chosen) if definition.space == "paper" else ()
        rows = _rows(view, space, np.array(definition.example_ids), paper_features)
        identity = hashlib.sha256(
            f"{space.version} {weights} {definition!r}".encode() + rows.tobytes()
        ).digest()
        if fitted := self._recent.get(identity):
            return fitted

        labels = np.repeat(np.arange(len(examples)), [len(ids) for ids in examples.values()])
        if paper_features:
            classifier = fit(definition.method, rows, labels)
        else:
            classifier = fit(definition.method, rows, labels, space.layout, weights)
        fitted = Fitted(tuple(examples), classifier.scores, space, paper_features)
        self._recent = dict([*self._recent.items(), (identity, fitted)][-FITS_KEPT:])
        return fitted


def classify_image(view: View, fitted: Fitted, image_id: int) -> dict[str, float]:
    """Each label's score."""
    return _by_label(fitted, _rows(view, fitted.space, view.require([image_id]), fitted.paper_features))


def classify_picture(view: View, extractor: Extractor, fitted: Fitted, data: bytes) -> dict[str, float]:
    descriptors = fitted.paper_features or tuple(fitted.space.descriptors.values())
    computed = [descriptor for descriptor in descriptors if descriptor in view.catalogue.computed]
    values = as_matrices([extractor.describe(data, computed).values], descriptors)
    if fitted.paper_features:
        rows = _paper_rows(values, descriptors)
    else:
        rows = _index(view, fitted.space).tamed(fitted.space.points(values)).astype(np.float32)
    return _by_label(fitted, rows)


def best_of_class(
    view: View, fitted: Fitted, label: str, page: GroupedPage, *, labelled: bool = False
) -> list[ScoredImage]:
    """With `labelled`, only the images whose highest score is that of this label."""
    if label not in fitted.labels:
        raise Invalid(f"The classifier has no label {label!r}. Choose from {', '.join(fitted.labels)}.")
    allowed, groupings = view.allowed(page).copy(), grouping.by_field(view, page.group_by)
    ids = np.flatnonzero(allowed)
    scores = _scores(view, fitted, label, ids, labelled)
    is_scored = ~np.isnan(scores)
    retrieve = partial(_highest, ids[is_scored], scores[is_scored])
    best_ids, scores = best_of_groups(retrieve, page.offset + page.k, allowed, groupings)
    by_id = dict(zip(best_ids[page.offset :].tolist(), scores[page.offset :].tolist(), strict=True))
    return [ScoredImage(image, by_id[image.id]) for image in images.in_order(view.db, list(by_id))]


def _highest(ids: Ids, scores: Doubles, count: int, allowed: Mask) -> Neighbours:
    """The allowed images with the highest scores, which take the place of distances."""
    ids, scores = ids[allowed[ids]], scores[allowed[ids]]
    if len(ids) > count:
        among_best = scores >= np.partition(scores, -count)[-count]
        ids, scores = ids[among_best], scores[among_best]
    shown = np.argsort(-scores, kind="stable")[:count]
    return Neighbours(ids[shown], scores[shown])


def _by_label(fitted: Fitted, rows: Floats) -> dict[str, float]:
    return dict(zip(fitted.labels, fitted.scores(rows)[0].tolist(), strict=True))


def _scores(view: View, fitted: Fitted, label: str, ids: Ids, labelled: bool) -> Doubles:
    column = fitted.labels.index(label)

    def score(rows: Floats) -> Doubles:
        scores = fitted.scores(rows)
        return (
            np.where(scores.argmax(axis=1) == column, scores[:, column], np.nan)
            if labelled
            else scores[:, column]
        )

    if not fitted.paper_features:
        return _index(view, fitted.space).scores(score)[ids]
    by_batch = [
        score(_rows(view, fitted.space, np.array(batch), fitted.paper_features))
        for batch in batches(ids.tolist())
    ]
    return np.concatenate([[], *by_batch])


def _index(view: View, space: Space) -> JointIndex:
    return view.index.for_learning(space.layout)


def _rows(view: View, space: Space, ids: Ids, paper_features: tuple[Descriptor, ...]) -> Floats:
    if not paper_features:
        return _index(view, space).vectors(ids)
    return _paper_rows(read_matrices(view.db, ids.tolist(), paper_features), paper_features)


def _paper_rows(values: Mapping[str, Floats], descriptors: tuple[Descriptor, ...]) -> Floats:
    return np.hstack([values[descriptor.name][:, : descriptor.paper_size] for descriptor in descriptors])
