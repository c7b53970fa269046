"""Feedback sessions and their rounds."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from app.errors import NotFound
from app.store.tables import now, rounds, sessions


class Session(NamedTuple):
    id: str
    opening: dict[str, Any]
    query_values: dict[str, list[float]]
    expires_at: datetime


class Round(NamedTuple):
    number: int
    marks: dict[str, int]
    """All marks so far, by image id."""
    relevant: int
    irrelevant: int
    weights: dict[str, float]
    metric_version: str
    learned: bytes


_LIVE = (sessions.c.id == bindparam("session")) & (sessions.c.expires_at > bindparam("now"))
_SESSION = select(sessions).where(_LIVE)
_LOCKED_SESSION = _SESSION.with_for_update()
_LAST_ROUND = (
    select(*(rounds.c[field] for field in Round._fields))
    .where(rounds.c.session_id == bindparam("session"))
    .order_by(rounds.c.number.desc())
    .limit(1)
)
_RENEW = update(sessions).where(sessions.c.id == bindparam("session"))


def get(db: Connection, session_id: str, *, lock: bool = False) -> tuple[Session, Round]:
    """A session and its last round. With `lock`, its other writers wait for this transaction."""
    session = db.execute(_LOCKED_SESSION if lock else _SESSION, {"session": session_id, "now": now()}).first()
    last = session and db.execute(_LAST_ROUND, {"session": session_id}).first()
    if session is None or last is None:
        raise NotFound("No such session: it may have expired or been deleted. Open one with POST /sessions.")
    return Session(*session), Round(*last)


def add(db: Connection, session: Session) -> None:
    db.execute(insert(sessions), session._asdict())


def add_round(db: Connection, session_id: str, round: Round, expires_at: datetime) -> None:
    db.execute(insert(rounds), round._asdict() | {"session_id": session_id})
    db.execute(_RENEW, {"session": session_id, "expires_at": expires_at})


def history(db: Connection, session_id: str) -> list[tuple[int, dict[str, float], int, int]]:
    columns = rounds.c.number, rounds.c.weights, rounds.c.relevant, rounds.c.irrelevant
    return list(
        db.execute(select(*columns).where(rounds.c.session_id == session_id).order_by(rounds.c.number))
    )


def remove_round(db: Connection, session_id: str, number: int) -> None:
    db.execute(delete(rounds).where(rounds.c.session_id == session_id, rounds.c.number == number))


def remove(db: Connection, session_id: str) -> None:
    db.execute(delete(sessions).where(sessions.c.id == session_id))


def clear_expired(db: Connection) -> None:
    db.execute(delete(sessions).where(sessions.c.expires_at <= now()))
