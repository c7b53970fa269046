"""Connections and transactions. Every difference between SQLite and Postgres is in this file."""

import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import filelock
import orjson
import sqlalchemy
from sqlalchemy import Connection, Insert, Table, exc, func, select, text
from sqlalchemy.dialects import postgresql, sqlite

from app.errors import Invalid, StorageFull, Unavailable
from app.store.files import disk_errors

SQLITE_PRAGMAS = (
    "foreign_keys = ON",
    "synchronous = FULL",
    "secure_delete = ON",
    "journal_size_limit = 8388608",
)
T = TypeVar("T")


class Database:
    def __init__(self, url: str) -> None:
        try:
            address = sqlalchemy.make_url(url)
        except (exc.ArgumentError, ValueError):
            address = sqlalchemy.URL.create("unknown")  # never repeat the text: it may hold a password
        self.is_sqlite = address.drivername == "sqlite" and bool(address.database)
        self.file = Path(address.database or "").absolute() if self.is_sqlite else None
        options: dict[str, Any]
        if self.is_sqlite:
            options = {"connect_args": {"timeout": 30}}
        elif address.get_backend_name() in ("postgres", "postgresql"):
            address = address.set(drivername="postgresql+psycopg")
            options = {"connect_args": {"connect_timeout": 5}, "pool_pre_ping": True}
        else:
            raise Invalid("The database must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE.")
        self._engine = sqlalchemy.create_engine(
            address,
            isolation_level="AUTOCOMMIT",  # reads need no transaction, and writes begin their own
            pool_size=16,
            max_overflow=-1,  # threads are bounded, so this is too
            pool_use_lifo=True,
            hide_parameters=True,
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
            **options,
        )
        # SQLite makes a second writer sleep and poll; within one process a lock is prompter.
        self._writer: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()
        if self.is_sqlite:
            sqlalchemy.event.listen(self._engine, "connect", _configure_sqlite)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection on which each statement sees all that has been committed."""
        try:
            with self._engine.connect() as db:
                yield db
        except exc.DBAPIError as error:
            cause = str(error.orig).strip().splitlines()[0]
            if "disk is full" in cause or "No space left" in cause:
                raise StorageFull("The database's disk is full. Free some space, then try again.") from error
            raise Unavailable(f"The database cannot be used ({cause}). Check it, then try again.") from error

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction, durable once the block ends."""
        with self._writer, self._transaction("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN") as db:
            yield db

    def frozen(self) -> AbstractContextManager[Connection]:
        """A connection that sees one moment throughout, and holds up no writer."""
        return self._transaction("BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self.reading() as db, db.begin():
            db.exec_driver_sql(begin)
            yield db

    def prepare(self) -> None:
        """Make the settings that a new database keeps for good."""
        if self.is_sqlite:
            with self.reading() as db:
                db.exec_driver_sql("PRAGMA journal_mode = WAL")

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Wait for a lock that all processes of the collection share. The holder's death releases it."""
        with self._named_lock(name, wait=True):
            yield

    def try_lock(self, name: str) -> AbstractContextManager[bool]:
        """As `lock`, but without waiting. Says whether this caller now holds it."""
        return self._named_lock(name, wait=False)

    def _named_lock(self, name: str, *, wait: bool) -> AbstractContextManager[bool]:
        return self._file_lock(name, wait) if self.is_sqlite else self._advisory_lock(name, wait)

    @contextmanager
    def _file_lock(self, name: str, wait: bool) -> Iterator[bool]:
        lock = filelock.FileLock(f"{self._engine.url.database}.locks/{name}")
        try:
            with disk_errors():
                held = _acquired(lock, wait)
            yield held
        finally:
            lock.release()

    @contextmanager
    def _advisory_lock(self, name: str, wait: bool) -> Iterator[bool]:
        take = func.pg_advisory_lock if wait else func.pg_try_advisory_lock
        with self.reading() as db:
            try:
                yield db.scalar(select(take(zlib.crc32(f"lookalike {name}".encode())))) is not False
            finally:
                if not db.invalidated:
                    db.execute(select(func.pg_advisory_unlock_all()))


def upsert(db: Connection, table: Table) -> Insert:
    """An insert that replaces the row with the same primary key."""
    return _upsert(db.dialect.name, table)


@cache
def _upsert(dialect: str, table: Table) -> Insert:
    statement = (sqlite if dialect == "sqlite" else postgresql).insert(table)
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
        db.exec_driver_sql("PRAGMA busy_timeout = 100")  # waiting for a long reader would hold up writers
        db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        db.exec_driver_sql("PRAGMA busy_timeout = 30000")


def batches(items: Sequence[T], size: int = 1000) -> Iterator[Sequence[T]]:
    """Pieces small enough for one IN list."""
    return (items[at : at + size] for at in range(0, len(items), size))


def _acquired(lock: filelock.BaseFileLock, wait: bool) -> bool:
    try:
        lock.acquire(blocking=wait, poll_interval=0.005)
    except filelock.Timeout:
        return False
    return True


def _configure_sqlite(connection: Any, _: object) -> None:
    for pragma in SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
