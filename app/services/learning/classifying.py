"""Fitting classifiers to their examples, and applying them."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from app.errors import Conflict
from app.runtime.extraction import Extractor
from app.services.catalogue.space import Space
from app.services.catalogue.values import as_matrices, read_matrices
from app.services.collection import View
from app.services.learning import buildings
from app.services.learning.classifiers import BUILT_IN, Definition, definition_of
from features.descriptor import Descriptor
from retrieval.learning.classifiers import fit
from retrieval.metric import Doubles, Floats, Ids
from retrieval.scan.joint import JointIndex

FITS_KEPT = 32


@dataclass(frozen=True)
class Fitted:
    labels: tuple[str, ...]
    scores: Callable[[Floats], Doubles]
    space: Space
    """That of the rows to score. It leaves out the user's own features that the classifier does not read."""
    paper_features: tuple[Descriptor, ...] = ()
    """If there are any, the rows to score are these features' values, and not ranking vectors."""
    telling_columns: tuple[int, ...] = ()
    """Some columns of each feature that it reads. A row that is NaN in all of them gives it nothing to go by."""


class Fits:
    """The classifiers that were fitted last. Each is known by all that went into it, so none can be stale."""

    def __init__(self) -> None:
        self._recent: dict[bytes, Fitted] = {}

    def of(self, view: View, name: str) -> Fitted:
        if name == BUILT_IN:
            space = view.space.without_idle({})
            built_in = buildings.built_in(space)
            return Fitted(
                built_in.labels, built_in.scores, space, (), _first_columns(space, space.descriptors)
            )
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
        rows = rows_of(view, space, np.array(definition.example_ids), paper_features)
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
        columns = (
            tuple(range(rows.shape[1]))
            if paper_features
            else _first_columns(space, [each.name for each in chosen])
        )
        fitted = Fitted(tuple(examples), classifier.scores, space, paper_features, columns)
        self._recent = dict([*self._recent.items(), (identity, fitted)][-FITS_KEPT:])
        return fitted


def classify_image(view: View, fitted: Fitted, image_id: int) -> dict[str, float]:
    """Each label's score."""
    return _by_label(fitted, rows_of(view, fitted.space, view.require([image_id]), fitted.paper_features))


def classify_picture(view: View, extractor: Extractor, fitted: Fitted, data: bytes) -> dict[str, float]:
    descriptors = fitted.paper_features or tuple(fitted.space.descriptors.values())
    computed = [descriptor for descriptor in descriptors if descriptor in view.catalogue.computed]
    values = as_matrices([extractor.describe(data, computed).values], descriptors)
    if fitted.paper_features:
        rows = _paper_rows(values, descriptors)
    else:
        rows = _index(view, fitted.space).tamed(fitted.space.points(values)).astype(np.float32)
    return _by_label(fitted, rows)


def _first_columns(space: Space, names: Iterable[str]) -> tuple[int, ...]:
    return tuple(space.layout.slices[name].start for name in names)


def _by_label(fitted: Fitted, rows: Floats) -> dict[str, float]:
    return dict(zip(fitted.labels, fitted.scores(rows)[0].tolist(), strict=True))


def _index(view: View, space: Space) -> JointIndex:
    return view.index.for_learning(space.layout)


def rows_of(view: View, space: Space, ids: Ids, paper_features: tuple[Descriptor, ...]) -> Floats:
    if not paper_features:
        return _index(view, space).vectors(ids)
    return _paper_rows(read_matrices(view.db, ids.tolist(), paper_features), paper_features)


def _paper_rows(values: Mapping[str, Floats], descriptors: tuple[Descriptor, ...]) -> Floats:
    return np.hstack([values[descriptor.name][:, : descriptor.paper_size] for descriptor in descriptors])
