"""SQLite, set up for several processes and for durable commits."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection

from app.errors import Unavailable
from app.store.backend import Backend, Locked
from app.store.locks import TryLock, file_locks

PRAGMAS = (
    "foreign_keys = ON",
    "synchronous = FULL",
    "fullfsync = ON",  # On macOS a plain fsync stops at the drive's cache.
    "secure_delete = ON",
    "journal_size_limit = 8388608",
)


class Sqlite(Backend):
    def __init__(self, address: URL, lock_wait: float) -> None:
        super().__init__(address, lock_wait)
        self.file = Path(address.database or "").absolute()
        self._inode: int | None = None
        # SQLite makes a second writer sleep and poll. Within one process a lock is prompter.
        self._writer = threading.Lock()

    def connect(self, parameters: dict[str, Any]) -> sqlite3.Connection:
        if self._inode is not None:
            self._require_in_place()
        connection = sqlite3.connect(self.file, self.lock_wait, check_same_thread=False)
        self._inode = self.file.stat().st_ino
        try:
            for pragma in PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    @contextmanager
    def writing(self, long: bool) -> Iterator[Connection]:
        if not self._writer.acquire(timeout=self.lock_wait):
            raise Locked
        try:
            with self.transaction("BEGIN IMMEDIATE") as db:
                yield db
                self._require_in_place()
        finally:
            self._writer.release()

    def frozen(self) -> AbstractContextManager[Connection]:
        return self.transaction("BEGIN")

    def locks(self) -> AbstractContextManager[TryLock]:
        return file_locks(Path(f"{self.file}.locks"))

    def _require_in_place(self) -> None:
        """SQLite would go on committing to a file that has been deleted, or would make an empty one."""
        if not self.file.exists() or self.file.stat().st_ino != self._inode:
            raise Unavailable(
                "The database's file was moved or deleted while in use. Put it back, or restart with its new place."
            )
