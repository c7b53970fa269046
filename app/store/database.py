"""Connections, transactions and locks, alike on SQLite and Postgres."""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, Insert, Table, text

from app.errors import Problem
from app.store.addresses import parse_address
from app.store.backend import Backend, Locked
from app.store.locks import TryLock
from app.store.reserve import Reserve
from app.store.sqlite import Sqlite

LOCK_WAIT_SECONDS = 5
T = TypeVar("T")


class Database:
    def __init__(self, url: str, lock_wait: float | None = None) -> None:
        """Whoever has waited `lock_wait` seconds for a lock gets Unavailable."""
        address = parse_address(url)
        self._lock_wait = lock_wait or LOCK_WAIT_SECONDS
        self._backend: Backend
        self.file: Path | None = None
        """Where the database lies, if it is SQLite."""
        if address.drivername == "sqlite":
            self._backend = Sqlite(address, self._lock_wait)
            self.file = self._backend.file
        else:
            from app.store.postgres import Postgres  # Its driver takes long to import.

            self._backend = Postgres(address, self._lock_wait)
        self._reserve = Reserve(self.file) if self.file else None

    def close(self) -> None:
        self._backend.engine.dispose()

    def reading(self) -> AbstractContextManager[Connection]:
        """A connection on which each statement sees all that has been committed."""
        return self._backend.connection()

    def writing(self, *, long: bool = False) -> AbstractContextManager[Connection]:
        """A transaction, durable once the block ends. Postgres soon ends one that falls silent, unless `long`."""
        return self._backend.writing(long)

    def frozen(self) -> AbstractContextManager[Connection]:
        """A connection that sees one moment throughout, and holds up no writer."""
        return self._backend.frozen()

    def prepare(self) -> None:
        """Make the settings that a new database keeps for good."""
        if self.file:
            with self.reading() as db:
                db.exec_driver_sql("PRAGMA journal_mode = WAL")

    def keep_reserve(self) -> None:
        """Set aside the disk space that `freeing_space` needs."""
        if self._reserve:
            self._reserve.keep()

    @contextmanager
    def freeing_space(self) -> Iterator[None]:
        """Let the block delete rows even on a full disk, although a deletion is first written to the log."""
        if not (self._reserve and self._reserve.is_needed()):
            yield
            return
        with self._reserve.released():
            yield
            with suppress(Problem), self.reading() as db:
                erase_log(db)

    def locks(self) -> AbstractContextManager[TryLock]:
        """A function that takes named locks, which all processes share. They are held until the block ends."""
        return self._backend.locks()

    @contextmanager
    def try_lock(self, name: str) -> Iterator[bool]:
        """Take one lock if it is free, and say whether this caller now holds it."""
        with self.locks() as try_lock:
            yield try_lock(name)

    @contextmanager
    def lock(self, name: str, *, shared: bool = False, wait: float | None = None) -> Iterator[None]:
        """Wait for one lock, for `wait` seconds or else as long as a writer would."""
        deadline = time.monotonic() + (self._lock_wait if wait is None else wait)
        with self.locks() as try_lock:
            while not try_lock(name, shared=shared):
                if time.monotonic() > deadline:
                    raise Locked
                time.sleep(0.01)
            yield


def upsert(db: Connection, table: Table) -> Insert:
    """An insert that replaces the row with the same primary key."""
    return _upsert(db.dialect.name, table)


@cache
def _upsert(dialect: str, table: Table) -> Insert:
    """Only the dialect in use is loaded."""
    statement = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    everything = {column.name: statement.excluded[column.name] for column in table.columns}
    return statement.on_conflict_do_update(index_elements=table.primary_key, set_=everything)  # type: ignore[no-any-return]


def reserve_image_ids(db: Connection, highest: int) -> None:
    """Make sure that no id up to `highest` is given out."""
    if db.dialect.name == "sqlite":
        db.execute(text("DELETE FROM sqlite_sequence WHERE name = 'images'"))
        db.execute(text("INSERT INTO sqlite_sequence VALUES ('images', :highest)"), {"highest": highest})
    elif highest:
        db.execute(text("SELECT setval('images_id_seq', :highest)"), {"highest": highest})


def highest_image_id(db: Connection) -> int:
    """The highest id that was ever given out, even if its image is gone."""
    if db.dialect.name == "sqlite":
        return db.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = 'images'")) or 0
    return db.scalar(text("SELECT last_value FROM images_id_seq WHERE is_called")) or 0


def erase_log(db: Connection) -> None:
    """Empty SQLite's write-ahead log, where deleted rows would linger. Postgres recycles its own."""
    if db.dialect.name == "sqlite" and db.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").one()[1] > 0:
        usual_wait = db.exec_driver_sql("PRAGMA busy_timeout").scalar()
        db.exec_driver_sql("PRAGMA busy_timeout = 100")  # waiting for a long reader would hold up writers
        db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        db.exec_driver_sql(f"PRAGMA busy_timeout = {usual_wait}")


def batches(items: Sequence[T], size: int = 1000) -> Iterator[Sequence[T]]:
    """Pieces small enough for one IN list."""
    return (items[at : at + size] for at in range(0, len(items), size))
