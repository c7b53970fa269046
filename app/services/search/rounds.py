"""What a session has learned from its marks, and how a round keeps it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from app.errors import Conflict
from app.services.catalogue.values import read_values
from app.services.collection import View
from app.services.search.query import ResolvedQuery, point_of
from app.services.search.request import Search
from app.store import images, sessions
from app.store.sessions import Round, Session, State
from app.store.values import Values
from retrieval.learning.feedback import gather_evidence, learn
from retrieval.metric import Metric


def round_of(view: View, number: int, marks: Mapping[int, int], metric: Metric) -> Round:
    weights = {
        name: weight for name, weight in view.space.by_name(metric.feature_weights).items() if weight > 0
    }
    space = view.space.without_idle(weights)
    kept = metric.within(space.layout)
    return Round(
        number=number,
        relevant=sum(grade > 0 for grade in marks.values()),
        irrelevant=sum(grade < 0 for grade in marks.values()),
        weights=weights,
        metric_version=space.version,
        learned=np.concatenate([kept.point, kept.component_weights], dtype="<f8").tobytes(),
    )


def metric_of(view: View, state: State) -> Metric:
    """The metric of the session's last round. If the features have changed since, it is learned again."""
    space = view.space.without_idle(state.round.weights)
    if state.round.metric_version != space.version:
        return learned_metric(view, state.session, stored_query(view, state), state.marks)
    point, component_weights = np.frombuffer(state.round.learned, "<f8").reshape(2, -1)
    metric = Metric(space.layout, point, space.weights_from(state.round.weights), component_weights)
    return metric.within(view.space.layout)


def learned_metric(view: View, session: Session, query: ResolvedQuery, marks: Mapping[int, int]) -> Metric:
    search = Search(**session.search)
    weights = query.usable(view.space, view.space.surviving_weights(search.features, search.weights))
    space = view.space.without_idle(view.space.by_name(weights))
    prior = space.weights_from(view.space.by_name(weights))
    index = view.index.for_learning(space.layout, prior)
    ids = np.array(sorted(marks), np.int64)
    ids = ids[index.holds(ids)]
    grades = np.array([marks[image_id] for image_id in ids.tolist()], np.float64)

    is_known = query.known_features(view.space)[weights > 0]
    if is_known.any():
        start = query.metric(view.space, weights).within(space.layout)
    elif (grades > 0).any():
        start = space.metric(np.nan_to_num(index.vectors(ids[grades > 0])).mean(axis=0), prior)
    else:
        raise Conflict(
            "No feature of this session's query is in use any more. Mark a good result, or start anew."
        )
    if not len(ids):
        return start.within(view.space.layout)
    start = replace(start, point=index.tamed(start.point))
    is_example = session.query_is_picture and bool(is_known.all())
    evidence = gather_evidence(index, start, is_example, prior, ids, grades, query.image_ids)
    return learn(session.method, evidence).within(view.space.layout)


def stored_query(view: View, state: State) -> ResolvedQuery:
    """The session's query, in today's space."""
    examples: Sequence[Values] = sessions.examples(view.db, state.session.id)
    if state.session.query_files:
        files = state.session.query_files
        examples = [_completed(view, values, sha256) for values, sha256 in zip(examples, files, strict=False)]
    return ResolvedQuery(point_of(view.space, examples), state.query_ids, examples)


def _completed(view: View, values: Values, sha256: str) -> Values:
    """An example with the features that have joined since the session opened, if its picture is still stored."""
    descriptors = view.space.descriptors.values()
    lacking = [
        each for each in descriptors if each.name not in values or values[each.name][0] != each.version
    ]
    ids = images.ids_with_bytes(view.db, sha256) if lacking else []
    return {**values, **read_values(view.db, ids[0], lacking)} if ids else values
