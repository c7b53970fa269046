"""Postgres, set up so that neither a stalled server nor a stalled client makes anyone wait for ever."""

import secrets
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from sqlalchemy import URL, Connection, text

from app.errors import Invalid
from app.store.backend import Backend, Locked
from app.store.locks import TryLock, advisory_locks

Result = TypeVar("Result")
SILENT_SERVER_SECONDS = 3
"""After this long without a reply, a call asks whether the server is still there."""
SILENT_WRITER_SECONDS = 15
"""A transaction that sends nothing for this long is ended by the next writer that it holds up.

Postgres's own timeout is the backstop. It misses a client that is suspended within a batch of statements.
"""

# With these, and their likes on the server, each side notices within half a minute that the other is lost.
CLIENT_DEFAULTS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
SESSION_SETTINGS = """
    SET application_name = '{name}';
    SET lock_timeout = '{lock_wait}s';
    SET idle_in_transaction_session_timeout = '{silence}s';
    SET tcp_keepalives_idle = 10;
    SET tcp_keepalives_interval = 5;
    SET tcp_keepalives_count = 3
"""
BEGIN_LONG_WRITE = """
    BEGIN;
    SET LOCAL application_name = 'lookalike, long work';
    SET LOCAL idle_in_transaction_session_timeout = '10min'
"""
BEGIN_FROZEN = "BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL idle_in_transaction_session_timeout = 0"
# All connections of a silent process are ended, or each of its threads would hold up the others in turn.
END_SILENT_WRITERS = text("""
    WITH ours AS (SELECT * FROM pg_stat_activity WHERE datname = current_database() AND usename = current_user)
    SELECT pg_terminate_backend(pid) FROM ours WHERE application_name IN (
        SELECT application_name FROM ours
        WHERE application_name LIKE 'lookalike %' AND application_name <> :own_name
            AND backend_xid IS NOT NULL AND wait_event_type = 'Client'
            AND state_change < now() - make_interval(secs => :silence)
    )
""")


class Postgres(Backend):
    def __init__(self, address: URL, lock_wait: float) -> None:
        super().__init__(address, lock_wait, pool_pre_ping=True)
        self._name = f"lookalike {secrets.token_hex(4)}"

    def connect(self, parameters: dict[str, Any]) -> psycopg.Connection[Any]:
        parameters = CLIENT_DEFAULTS | parameters | {"client_encoding": "utf8", "autocommit": True}
        connection = WatchfulConnection.connect(**parameters)
        connection.parameters = parameters
        encoding = connection.info.parameter_status("server_encoding")
        if encoding != "UTF8":
            connection.close()
            raise Invalid(
                f"The database's encoding is {encoding}, and Lookalike needs UTF8. "
                "Make one with `createdb --encoding UTF8 --locale C --template template0 NAME`."
            )
        backstop = 2 * SILENT_WRITER_SECONDS
        connection.execute(
            SESSION_SETTINGS.format(name=self._name, lock_wait=self.lock_wait, silence=backstop)
        )
        return connection

    @contextmanager
    def writing(self, long: bool) -> Iterator[Connection]:
        try:
            with self.transaction(BEGIN_LONG_WRITE if long else "BEGIN") as db:
                yield db
        except Locked:
            with self.connection() as db:
                db.execute(END_SILENT_WRITERS, {"silence": SILENT_WRITER_SECONDS, "own_name": self._name})
            raise

    def frozen(self) -> AbstractContextManager[Connection]:
        return self.transaction(BEGIN_FROZEN)

    @contextmanager
    def locks(self) -> Iterator[TryLock]:
        with self.connection() as db, advisory_locks(db) as try_lock:
            yield try_lock


class WatchfulConnection(psycopg.Connection[Any]):
    """A statement may take any time while the server accepts connections, and fails once it does not.

    A plain timeout could not tell a frozen server from an honest statement over millions of rows.
    """

    parameters: dict[str, Any]

    def wait(self, gen: PQGen[Result], *arguments: Any, **options: Any) -> Result:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, steps: PQGen[Result]) -> PQGen[Result]:
        last_heard = time.monotonic()
        try:
            awaited = next(steps)
            while True:
                is_ready = yield awaited  # psycopg resumes this several times a second, ready or not.
                if is_ready:
                    last_heard = time.monotonic()
                elif time.monotonic() - last_heard > SILENT_SERVER_SECONDS:
                    self._require_a_live_server()
                    last_heard = time.monotonic()
                awaited = steps.send(is_ready)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]

    def _require_a_live_server(self) -> None:
        try:
            psycopg.connect(**self.parameters).close()
        except psycopg.errors.ConnectionTimeout:
            self.close()
            raise psycopg.OperationalError("the server has stopped answering") from None
        except psycopg.OperationalError:
            pass  # A refusal, as of one connection too many, comes from a live server.
