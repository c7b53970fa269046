"""Feedback sessions: opening, marking, ranking and undoing."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Annotated, Any, Self

from pydantic import Field, model_validator
from sqlalchemy import Connection

from app import limits
from app.errors import Conflict, Invalid, TooLarge
from app.services.collection import Collection, View
from app.services.details import ImageId, Strict
from app.services.feature_set import values_of
from app.services.learning import Opening, learned_round, marks_of, metric_of
from app.services.options import Method, Options, Query
from app.services.search import Ranking, rank
from app.services.space import Space
from app.services.subjects import Subject, resolve
from app.store import images, sessions
from app.store.sessions import Round, Session
from app.store.tables import now
from retrieval.metric import Metric

LIFETIME = timedelta(days=90)
SessionId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Marked = Annotated[list[ImageId], Field(max_length=limits.MARKS)]


class Feedback(Strict):
    """Marks for a session, or for a new one on `query_id`."""

    model_config = Strict.model_config | {
        "json_schema_extra": {"examples": [{"query_id": 1, "relevant": [4, 9], "irrelevant": [2]}]}
    }

    session_id: SessionId | None = None
    query_id: ImageId | None = None
    method: Method | None = None
    relevant: Marked = []
    irrelevant: Marked = []
    grades: dict[ImageId, Annotated[int, Field(ge=-3, le=3)]] = Field(
        {},
        max_length=limits.MARKS,
        description="By id. Relevant is 1, irrelevant -1, and 0 withdraws a mark.",
    )

    @model_validator(mode="after")
    def _merge_into_grades(self) -> Self:
        if (self.session_id is None) == (self.query_id is None):
            raise ValueError("give either `session_id`, or `query_id` to open a new session")
        for sign, ids in ((1, self.relevant), (-1, self.irrelevant)):
            for image_id in ids:
                if self.grades.setdefault(image_id, sign) * sign <= 0:
                    raise ValueError(f"image {image_id} has marks that contradict each other; send only one")
        return self


@dataclass(frozen=True)
class SessionState:
    session: Session
    round: Round
    space: Space
    metric: Metric
    history: Sequence[tuple[int, dict[str, float], int, int]]
    """Each round's number, feature weights, and counts of relevant and irrelevant marks."""


def start(
    collection: Collection, query: Query, options: Options, method: Method | None, upload: bytes | None = None
) -> Ranking:
    with collection.view() as view:
        session, first = _opened(view, query, options, method, upload)
        with collection.database.writing() as db:
            _save(db, session, first)
        return _ranking(view, session, first, options)


def give_feedback(collection: Collection, feedback: Feedback, options: Options) -> Ranking:
    with collection.view() as view:
        opened = None
        if feedback.query_id:
            opened = _opened(view, Query(id=feedback.query_id), options, feedback.method, None)
        with collection.database.writing() as db:
            if opened:
                session, last = opened
                _save(db, session, last)
            else:
                session, last = sessions.get(db, feedback.session_id or "", lock=True)
                _require_as_opened(session, method=feedback.method, **_fixed(options))
            marks = _with_grades(view, marks_of(last), feedback.grades)
            if marks != marks_of(last):
                last = learned_round(view, session, last.number + 1, marks)
                sessions.add_round(db, session.id, last, now() + LIFETIME)
        return _ranking(view, session, last, options)


def ranking(
    collection: Collection, session_id: str, query: Query, options: Options, upload: bytes | None = None
) -> Ranking:
    """The session's ranking; or, given a query, that query's under the session's weights."""
    with collection.view() as view:
        session, last = sessions.get(view.db, session_id)
        if not query.kinds and upload is None:
            _require_as_opened(session, **_fixed(options))
            return _ranking(view, session, last, options)
        _require_as_opened(session, features=options.features, weights=options.weights)
        return _ranking(view, session, last, options, resolve(view, query, upload, options.region))


def state(collection: Collection, session_id: str) -> SessionState:
    with collection.view() as view:
        session, last = sessions.get(view.db, session_id)
        history = sessions.history(view.db, session_id)
        return SessionState(session, last, view.space, metric_of(view, session, last), history)


def undo(collection: Collection, session_id: str, number: int | None, options: Options) -> Ranking:
    with collection.view() as view:
        with collection.database.writing() as db:
            session, last = sessions.get(db, session_id, lock=True)
            _require_as_opened(session, **_fixed(options))
            if number not in (None, last.number):
                raise Conflict(f"The last round is {last.number}, not {number}, so nothing was undone.")
            if last.number == 0:
                raise Conflict("The session has no round to undo. To end it, delete it.")
            sessions.remove_round(db, session_id, last.number)
            _, last = sessions.get(db, session_id)
        return _ranking(view, session, last, options)


def delete(collection: Collection, session_id: str) -> None:
    with collection.database.writing() as db:
        sessions.get(db, session_id, lock=True)
        sessions.remove(db, session_id)


def _opened(
    view: View, query: Query, options: Options, method: Method | None, upload: bytes | None
) -> tuple[Session, Round]:
    weights = view.space.starting_weights(options.features, options.weights)
    subject = resolve(view, query, upload, options.region)
    subject.metric(view.space, weights)  # refuses a query that has none of the chosen features
    image = images.get(view.db, subject.image_id) if subject.image_id else None
    values = subject.values or values_of(view.db, subject.image_id or 0, view.space.descriptors.values())
    opening = Opening(
        method=method or "default",
        tag=options.tag,
        where=options.where,
        is_picture=not (query.color or query.text),
        image_id=subject.image_id,
        sha256=image.sha256 if image else None,
        **_fixed(options),
    )
    query_values = {key: numbers.tolist() for key, numbers in values.items()}
    session = Session(
        secrets.token_urlsafe(16), opening.model_dump(mode="json"), query_values, now() + LIFETIME
    )
    return session, learned_round(view, session, 0, {})


def _save(db: Connection, session: Session, first: Round) -> None:
    sessions.add(db, session)
    sessions.add_round(db, session.id, first, session.expires_at)


def _fixed(options: Options) -> dict[str, Any]:
    return {"features": options.features, "weights": options.weights, "region": options.region}


def _require_as_opened(session: Session, **given: object) -> None:
    opening = Opening(**session.opening)
    for name, value in given.items():
        if value is not None and value != getattr(opening, name):
            raise Invalid(f"`{name}` was fixed when the session opened. Leave it out, or open a new session.")


def _with_grades(view: View, marks: dict[int, int], grades: dict[int, int]) -> dict[int, int]:
    view.require([image_id for image_id in grades if image_id not in marks])
    merged = {image_id: grade for image_id, grade in (marks | grades).items() if grade}
    if len(merged) > limits.MARKS:
        raise TooLarge(f"A session holds at most {limits.MARKS} marks. Withdraw some, or open a new session.")
    return merged


def _ranking(
    view: View, session: Session, last: Round, options: Options, other: Subject | None = None
) -> Ranking:
    opening, metric = Opening(**session.opening), metric_of(view, session, last)
    if other:
        moved = other.metric(view.space, metric.feature_weights)
        metric = replace(moved, component_weights=metric.component_weights)
    query_id = other.image_id if other else opening.image_id
    judged = (image_id for image_id, grade in marks_of(last).items() if grade < 0 or options.unseen)
    found = rank(view, metric, options, opening, left_out=[query_id or 0, *judged])
    return replace(found, session_id=session.id, round=last.number)
