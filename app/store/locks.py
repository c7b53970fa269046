"""Named locks that all processes of a collection share. None waits, and a holder's death releases them all."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Protocol

from sqlalchemy import Connection, text

from app.store.disk import disk_errors, try_flock


class TryLock(Protocol):
    def __call__(self, name: str, *, shared: bool = False) -> bool:
        """Take a lock if it is free. Any number may share one, but not with a holder who does not share."""


@contextmanager
def advisory_locks(db: Connection) -> Iterator[TryLock]:
    """Postgres's own locks, held until the block ends."""

    def try_lock(name: str, *, shared: bool = False) -> bool:
        function = "pg_try_advisory_lock_shared" if shared else "pg_try_advisory_lock"
        key = int.from_bytes(hashlib.sha256(f"lookalike {name}".encode()).digest()[:8], signed=True)
        return bool(db.scalar(text(f"SELECT {function}(:key)"), {"key": key}))

    try:
        yield try_lock
    finally:
        # This fails if the connection was lost, so a holder whose locks were lost with it reports no success.
        if not db.invalidated:
            db.execute(text("SELECT pg_advisory_unlock_all()"))


@contextmanager
def file_locks(folder: Path) -> Iterator[TryLock]:
    """Locks on files in a folder, held until the block ends. A file is there only while its lock is held."""
    with ExitStack() as held:
        yield partial(_try_file_lock, folder, held)


def _try_file_lock(folder: Path, held: ExitStack, name: str, *, shared: bool = False) -> bool:
    path = folder / name
    with disk_errors():
        folder.mkdir(exist_ok=True)
        while True:
            with ExitStack() as attempt:
                descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
                attempt.callback(os.close, descriptor)
                if not try_flock(descriptor, shared=shared):
                    return False
                if os.fstat(descriptor).st_nlink:  # Otherwise its last holder has just removed it.
                    attempt.callback(_remove_if_last, path, descriptor)
                    held.push(attempt.pop_all())
                    return True


def _remove_if_last(path: Path, descriptor: int) -> None:
    with suppress(OSError):
        if try_flock(descriptor) and os.fstat(descriptor).st_nlink:
            path.unlink()
