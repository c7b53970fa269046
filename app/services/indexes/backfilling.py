"""The locks by which every process can tell that a backfill is under way."""

from contextlib import suppress

from app.errors import Problem
from app.store.database import Database

WORK_LOCK = "backfill"
"""Held by the one process that fills gaps."""
COMMAND_LOCK = "backfill-command"
"""Held by `lookalike backfill` from before it has the other lock. A service leaves the work to it."""


def is_under_way(database: Database) -> bool:
    return _is_held(database, COMMAND_LOCK) or _is_held(database, WORK_LOCK)


def is_left_to_a_command(database: Database) -> bool:
    return _is_held(database, COMMAND_LOCK)


def _is_held(database: Database, name: str) -> bool:
    """Those who only ask share the lock, so that they do not take each other for its holder."""
    with suppress(Problem), database.locks() as try_lock:  # A search may be asking, on a full disk.
        return not try_lock(name, shared=True)
    return False
