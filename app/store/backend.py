"""What SQLite and Postgres have in common, and what each must supply."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import orjson
import sqlalchemy
from sqlalchemy import URL, Connection, exc

from app.errors import Problem, StorageFull, Unavailable
from app.store.locks import TryLock

LOCK_NOT_AVAILABLE, DISK_FULL = "55P03", "53100"
"""Postgres's codes, which unlike its messages are the same in every language."""


class Locked(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            "The database is locked by other work, such as a long or suspended command. "
            "Let that end, then try again."
        )


class Backend(ABC):
    def __init__(self, address: URL, lock_wait: float, **options: Any) -> None:
        self.lock_wait = lock_wait
        self.engine = sqlalchemy.create_engine(
            address,
            isolation_level="AUTOCOMMIT",  # Reads need no transaction, and writes begin their own.
            pool_size=16,
            max_overflow=-1,  # Threads are bounded, so this is too.
            pool_use_lifo=True,
            hide_parameters=True,
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
            **options,
        )
        sqlalchemy.event.listen(self.engine, "do_connect", lambda *event: self.connect(event[-1]))

    @abstractmethod
    def connect(self, parameters: dict[str, Any]) -> Any:
        """A new connection of the driver. The parameters are those that the address gives."""

    @abstractmethod
    def writing(self, long: bool) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def frozen(self) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def locks(self) -> AbstractContextManager[TryLock]: ...

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as db:
                yield db
        except exc.DBAPIError as error:
            raise database_problem(error.orig) from error

    @contextmanager
    def transaction(self, begin: str) -> Iterator[Connection]:
        with self.connection() as db, db.begin():
            db.exec_driver_sql(begin)
            yield db


def database_problem(error: BaseException | None) -> Problem:
    """An error of either driver, as callers are told of it."""
    cause = str(error).strip().partition("\n")[0]
    code = getattr(error, "sqlstate", None)
    if code == LOCK_NOT_AVAILABLE or "database is locked" in cause:
        return Locked()
    if code == DISK_FULL or "disk is full" in cause:
        return StorageFull("The database's disk is full. Free some space, then try again.")
    return Unavailable(f"The database cannot be used ({cause}). Check it, then try again.")
