"""Feedback sessions, with their rounds, their marks and the values of their queries."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from app.errors import NotFound
from app.store.database import batches
from app.store.tables.columns import now
from app.store.tables.sessions import marks, query_values, rounds, sessions
from app.store.values import Values


class Session(NamedTuple):
    id: str
    search: dict[str, Any]
    """The part of the opening search that lasts: its filters, features, weights and region."""
    method: str
    query_is_picture: bool
    query_files: list[str]
    """The SHA-256 of each example in the query, if they are whole stored images."""
    read_only: bool
    """Whether the read-only key opened it."""
    size: int
    """About how many bytes it takes, with all its rows."""
    edits: int
    """How often it has changed. A writer that learned from an earlier count starts again."""
    expires_at: datetime


class Round(NamedTuple):
    number: int
    relevant: int
    irrelevant: int
    weights: dict[str, float]
    metric_version: str
    learned: bytes
    """The point and then the component weights, as little-endian float64."""


class State(NamedTuple):
    """A session as it is after one round."""

    session: Session
    round: Round
    query_ids: list[int]
    marks: dict[int, int]
    """The grade of each marked image, which is never 0."""


_SESSION = select(sessions).where(
    sessions.c.id == bindparam("session"), sessions.c.expires_at > bindparam("now")
)
_LAST_ROUND = (
    select(*(rounds.c[field] for field in Round._fields))
    .where(rounds.c.session_id == bindparam("session"))
    .order_by(rounds.c.number.desc())
    .limit(1)
)
_MARKS = (
    select(marks.c.round, marks.c.image_id, marks.c.grade)
    .where(marks.c.session_id == bindparam("session"), marks.c.round <= bindparam("number"))
    .order_by(marks.c.round, marks.c.image_id)
)
_QUERY_VALUES = select(query_values).where(query_values.c.session_id == bindparam("session"))
_HISTORY = (
    select(rounds.c.number, rounds.c.weights, rounds.c.relevant, rounds.c.irrelevant)
    .where(rounds.c.session_id == bindparam("session"))
    .order_by(rounds.c.number)
)
_ADD_ROUND, _ADD_MARKS = insert(rounds), insert(marks)
_REMOVE_ROUND = delete(rounds).where(
    rounds.c.session_id == bindparam("session"), rounds.c.number == bindparam("number")
)
_REMOVE_MARKS = delete(marks).where(
    marks.c.session_id == bindparam("session"), marks.c.round == bindparam("number")
)
_EDIT = update(sessions).where(sessions.c.id == bindparam("session"), sessions.c.edits == bindparam("seen"))


def get(db: Connection, session_id: str) -> State:
    session = db.execute(_SESSION, {"session": session_id, "now": now()}).first()
    last = session and db.execute(_LAST_ROUND, {"session": session_id}).first()
    if session is None or last is None:
        raise NotFound("No such session: it may have expired or been deleted. Open one with POST /sessions.")
    changes = db.execute(_MARKS, {"session": session_id, "number": last.number}).all()
    query_ids = [image_id for number, image_id, _ in changes if number == 0]
    latest = {image_id: grade for _, image_id, grade in changes}
    standing = {image_id: grade for image_id, grade in latest.items() if grade}
    return State(Session(*session), Round(*last), query_ids, standing)


def examples(db: Connection, session_id: str) -> list[Values]:
    """The values of each example in the session's query."""
    found: dict[int, dict[str, tuple[str, bytes]]] = defaultdict(dict)
    for row in db.execute(_QUERY_VALUES, {"session": session_id}):
        found[row.example][row.feature] = row.version, row.data
    return [found[example] for example in range(max(found, default=0) + 1)]


def history(db: Connection, session_id: str) -> list[tuple[int, dict[str, float], int, int]]:
    """Each round's number, feature weights, and counts of relevant and irrelevant marks."""
    return list(db.execute(_HISTORY, {"session": session_id}))


def add(db: Connection, session: Session, examples: Sequence[Values]) -> None:
    db.execute(insert(sessions), session._asdict())
    rows = [
        {"session_id": session.id, "example": example, "feature": name, "version": version, "data": data}
        for example, values in enumerate(examples)
        for name, (version, data) in values.items()
    ]
    db.execute(insert(query_values), rows)


def claim(db: Connection, session: Session) -> bool:
    """Save a session's new size and expiry, unless another writer has changed it since it was read."""
    changes = {"edits": session.edits + 1, "size": session.size, "expires_at": session.expires_at}
    return db.execute(_EDIT, {"session": session.id, "seen": session.edits} | changes).rowcount == 1


def add_round(db: Connection, session_id: str, round: Round, changes: Mapping[int, int]) -> None:
    db.execute(_ADD_ROUND, round._asdict() | {"session_id": session_id})
    rows = [
        {"session_id": session_id, "round": round.number, "image_id": image_id, "grade": grade}
        for image_id, grade in changes.items()
    ]
    if rows:
        db.execute(_ADD_MARKS, rows)


def remove_round(db: Connection, session_id: str, number: int) -> None:
    for statement in (_REMOVE_ROUND, _REMOVE_MARKS):
        db.execute(statement, {"session": session_id, "number": number})


def replace_image(db: Connection, old_id: int, new_id: int) -> None:
    """Give one image another's place in every session in which it has none of its own."""
    has_own_place = select(marks.c.session_id).where(marks.c.image_id == new_id)
    inherited = (marks.c.image_id == old_id) & marks.c.session_id.not_in(has_own_place)
    db.execute(update(marks).where(inherited).values(image_id=new_id))


def remove(db: Connection, session_ids: Sequence[str]) -> None:
    for batch in batches(session_ids):
        db.execute(delete(sessions).where(sessions.c.id.in_(batch)))


def clear_expired(db: Connection) -> None:
    db.execute(delete(sessions).where(sessions.c.expires_at <= now()))


def evict_read_only(db: Connection, budget: int) -> None:
    """If the read-only key's sessions take more than the budget, end the oldest until a tenth of it is free."""
    total = db.scalar(select(func.sum(sessions.c.size)).where(sessions.c.read_only)) or 0
    if total <= budget:
        return
    evicted = []
    oldest_first = select(sessions.c.id, sessions.c.size).where(sessions.c.read_only)
    for session_id, size in db.execute(oldest_first.order_by(sessions.c.expires_at)).all():
        if total > budget * 9 // 10:
            evicted.append(session_id)
            total -= size
    remove(db, evicted)
