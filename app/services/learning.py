"""What a session has learned from its marks, and how a round keeps it."""

from collections.abc import Mapping

import numpy as np

from app.errors import Conflict
from app.services.collection import View
from app.services.feature_set import values_of
from app.services.options import Box, Features, Filters, Method, Weights
from app.services.subjects import Subject, point_of
from app.store import images
from app.store.sessions import Round, Session
from retrieval.learning.feedback import BACKGROUND, Evidence, learn
from retrieval.metric import Metric


class Opening(Filters):
    """What is fixed when a session opens."""

    method: Method
    features: Features | None
    weights: Weights | None
    region: Box | None
    is_picture: bool
    image_id: int | None
    sha256: str | None


def learned_round(view: View, session: Session, number: int, marks: Mapping[int, int]) -> Round:
    metric = _learn(view, session, marks)
    return Round(
        number=number,
        marks={str(image_id): grade for image_id, grade in marks.items()},
        relevant=sum(grade > 0 for grade in marks.values()),
        irrelevant=sum(grade < 0 for grade in marks.values()),
        weights={name: u for name, u in view.space.by_name(metric.feature_weights).items() if u > 0},
        metric_version=view.space.version,
        learned=np.concatenate([metric.point, metric.component_weights], dtype="<f8").tobytes(),
    )


def marks_of(round: Round) -> dict[int, int]:
    return {int(image_id): grade for image_id, grade in round.marks.items()}


def metric_of(view: View, session: Session, round: Round) -> Metric:
    """The round's metric. If the features have changed since, it is learned again from the marks."""
    if round.metric_version != view.space.version:
        return _learn(view, session, marks_of(round))
    point, component_weights = np.frombuffer(round.learned, "<f8").reshape(2, -1)
    feature_weights = np.array([round.weights.get(name, 0.0) for name in view.space.descriptors])
    return Metric(view.space.layout, point, feature_weights, component_weights)


def _learn(view: View, session: Session, marks: Mapping[int, int]) -> Metric:
    opening, space, index = Opening(**session.opening), view.space, view.index
    prior = space.surviving_weights(opening.features, opening.weights)
    subject = _subject(view, session, opening)
    known = ~np.isnan(space.layout.total(subject.point))[prior > 0]
    ids = np.array(sorted(marks), np.int64)
    ids = ids[index.holds(ids)]
    grades = np.array([marks[image_id] for image_id in ids.tolist()], np.float64)
    if known.any():
        start = subject.metric(space, prior)
    elif (grades > 0).any():
        start = space.metric(np.nan_to_num(index.vectors(ids[grades > 0])).mean(axis=0), prior)
    else:
        raise Conflict(
            "No feature of this session's query is in use any more. Mark a good result, or start anew."
        )
    if not len(ids):
        return start
    background = index.vectors(index.sample(BACKGROUND, excluding=np.append(ids, opening.image_id or 0)))
    evidence = Evidence(
        start, opening.is_picture and bool(known.all()), prior, index.vectors(ids), grades, background
    )
    return learn(opening.method, evidence)


def _subject(view: View, session: Session, opening: Opening) -> Subject:
    values = {key: np.array(numbers, np.float32) for key, numbers in session.query_values.items()}
    if opening.image_id and not opening.region and not view.space.keys <= values.keys():
        # A feature has joined since the opening. The query image has it, if it is still the same picture.
        image = images.by_ids(view.db, [opening.image_id]).get(opening.image_id)
        if image and image.sha256 == opening.sha256:
            values |= values_of(view.db, image.id, view.space.descriptors.values())
    return Subject(point_of(view.space, values))
