"""Feedback sessions: opening, marking, ranking and undoing.

A round is learned before its transaction begins, so that learning holds up no other writer. The transaction
then checks that the session is as it was read. If it is not, the round is learned again.
"""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

import numpy as np
from sqlalchemy import Connection

from app import limits
from app.errors import Conflict, Invalid
from app.runtime.extraction import Extractor
from app.services.catalogue.values import read_values
from app.services.collection import View
from app.services.search.marks import changed_marks, with_changes
from app.services.search.pipeline import Ranking, candidates, rank
from app.services.search.query import ResolvedQuery, resolve
from app.services.search.request import FIXED_BY_SESSION, Method, Options, Search
from app.services.search.rounds import learned_metric, metric_of, round_of, stored_query
from app.store import images, sessions
from app.store.database import Database
from app.store.sessions import Round, Session, State
from app.store.tables.columns import now
from retrieval.learning.remaining import ENOUGH_MARKS, remaining_after

LIFETIME = timedelta(days=90)
BYTES_PER_ROW = 100
"""About what a row and its index entries take, beside any large value in it."""


def open_session(
    view: View,
    database: Database,
    extractor: Extractor,
    search: Search,
    method: Method | None,
    grades: Mapping[int, int],
) -> Ranking:
    """Open a session at round 0. If any grades are given, they are its round 1."""
    weights = view.space.starting_weights(search.ranked_features, search.weights)
    query = resolve(view, extractor, search)
    stored_images = [] if query.examples else images.in_order(view.db, query.image_ids)
    ranked = view.space.descriptors.values()
    examples = query.examples or [read_values(view.db, image.id, ranked) for image in stored_images]
    session = Session(
        id=secrets.token_urlsafe(16),
        search=search.lasting_part(),
        method=method or "default",
        query_is_picture=not (search.color or search.text),
        query_files=[image.sha256 for image in stored_images],
        read_only=view.read_only,
        size=0,
        edits=0,
        expires_at=now() + LIFETIME,
    )
    last = round_of(view, 0, {}, query.metric(view.space, weights))
    rounds = [(last, dict.fromkeys(query.image_ids, 0))]
    changes = changed_marks(view, {}, grades)
    marks = with_changes({}, changes)
    if marks:
        last = round_of(view, 1, marks, learned_metric(view, session, query, marks))
        rounds.append((last, changes))

    size = len(repr(session)) + sum(_size_of(*each) for each in rounds)
    size += sum(len(data) + BYTES_PER_ROW for values in examples for _, data in values.values())
    state = State(session._replace(size=size), last, list(query.image_ids), marks)
    ranking = _ranking(view, state, search)  # A search that is refused must leave no session behind.
    with database.writing() as db:
        sessions.add(db, state.session, examples)
        for each in rounds:
            sessions.add_round(db, session.id, *each)
        _keep_within_budget(db, session)
    return ranking


def give_feedback(
    view: View,
    database: Database,
    session_id: str,
    grades: Mapping[int, int],
    options: Options,
    method: Method | None,
) -> Ranking:
    """Add a round, unless the grades change no mark."""
    while True:
        state = sessions.get(view.db, session_id)
        _require_as_opened(state.session, options)
        if method not in (None, state.session.method):
            raise _fixed_at_opening("method")
        changes = changed_marks(view, state.marks, grades)
        if not changes:
            return _ranking(view, state, options)
        marks = with_changes(state.marks, changes)
        metric = learned_metric(view, state.session, stored_query(view, state), marks)
        last = round_of(view, state.round.number + 1, marks, metric)
        size = state.session.size + _size_of(last, changes)
        session = state.session._replace(size=size, expires_at=now() + LIFETIME)
        ranking = _ranking(view, State(session, last, state.query_ids, marks), options)
        with database.writing() as db:
            if sessions.claim(db, session):
                sessions.add_round(db, session_id, last, changes)
                _keep_within_budget(db, session)
                return ranking


def rank_in_session(view: View, extractor: Extractor, session_id: str, search: Search) -> Ranking:
    """The session's ranking. If the search has a query of its own, it is ranked under the session's weights."""
    state = sessions.get(view.db, session_id)
    if not search.query_count:
        _require_as_opened(state.session, search)
        return _ranking(view, state, search)
    # A region belongs to the search's own query, so it may differ from the session's.
    _require_as_opened(state.session, search.model_copy(update={"region": None}))
    return _ranking(view, state, search, resolve(view, extractor, search))


def undo(view: View, database: Database, session_id: str, number: int | None, options: Options) -> Ranking:
    while True:
        state = sessions.get(view.db, session_id)
        _require_as_opened(state.session, options)
        if number not in (None, state.round.number):
            raise Conflict(f"The last round is {state.round.number}, not {number}, so nothing was undone.")
        if state.round.number == 0:
            raise Conflict("The session has no round to undo. To end it, delete it.")
        for stated in (options, Search(**state.session.search)):
            if stated.narrow_anything() or stated.group_by:
                view.fields.require_usable(stated)  # A request that is refused must undo nothing.
        with database.writing() as db:
            if sessions.claim(db, state.session):
                sessions.remove_round(db, session_id, state.round.number)
                state = sessions.get(db, session_id)
                break
    return _ranking(view, state, options)


def end_session(database: Database, session_id: str) -> None:
    with database.writing() as db:
        sessions.get(db, session_id)
        sessions.remove(db, [session_id])


def _ranking(view: View, state: State, options: Options, other_query: ResolvedQuery | None = None) -> Ranking:
    metric, query_ids = metric_of(view, state), state.query_ids
    if other_query:
        moved = other_query.metric(view.space, metric.feature_weights)
        metric = replace(moved, component_weights=metric.component_weights)
        query_ids = list(other_query.image_ids)
    judged = [image_id for image_id, grade in state.marks.items() if grade < 0 or options.unseen]
    opening = Search(**state.session.search)
    ranking = rank(view, metric, options, query_ids, lasting=opening, left_out=judged)
    remaining = None if other_query else _remaining(view, state)
    return replace(ranking, session_id=state.session.id, round=state.round.number, remaining=remaining)


def _remaining(view: View, state: State) -> float | None:
    """The state's own round may not be stored yet, so only the earlier ones are read."""
    if len(state.marks) < ENOUGH_MARKS:
        return None
    history = sessions.history(view.db, state.session.id)
    totals = [(good, bad) for number, _, good, bad in history if number < state.round.number]
    estimate = remaining_after([*totals, (state.round.relevant, state.round.irrelevant)])
    if estimate is None:
        return None
    unjudged = candidates(view, [Search(**state.session.search)], [*state.query_ids, *state.marks])
    return min(estimate, float(np.count_nonzero(unjudged)))


def _require_as_opened(session: Session, options: Options) -> None:
    opening = Search(**session.search)
    for name in FIXED_BY_SESSION:
        if getattr(options, name) not in (None, getattr(opening, name)):
            raise _fixed_at_opening(name)


def _fixed_at_opening(name: str) -> Invalid:
    return Invalid(f"`{name}` was fixed when the session opened. Leave it out, or open a new session.")


def _size_of(round: Round, changes: Mapping[int, int]) -> int:
    return len(round.learned) + len(repr(round.weights)) + BYTES_PER_ROW * (1 + len(changes))


def _keep_within_budget(db: Connection, session: Session) -> None:
    if session.read_only:
        sessions.evict_read_only(db, limits.READ_ONLY_SESSION_BYTES)
