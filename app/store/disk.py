"""Writing to a disk so that a crash leaves each file whole or absent."""

import errno
import fcntl
import hashlib
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from app.errors import StorageFull, Unavailable

DRAFT_PREFIX, DRAFT_SUFFIX = ".lookalike-", ".part"


class Draft:
    """A private file to write, which disappears unless it is published. It is locked while its writer lives."""

    def __init__(self, folder: Path) -> None:
        descriptor, self._name = tempfile.mkstemp(DRAFT_SUFFIX, DRAFT_PREFIX, folder)
        self.file: BinaryIO = os.fdopen(descriptor, "wb")
        with suppress(OSError):  # Some network drives have no locks.
            try_flock(descriptor)

    def __enter__(self) -> "Draft":
        return self

    def __exit__(self, *_: object) -> None:
        Path(self._name).unlink(missing_ok=True)
        self.file.close()

    def publish(self, path: Path) -> None:
        """Take the place of `path`, durably."""
        self.file.flush()
        _sync(self.file.fileno())
        Path(self._name).replace(path)
        sync_path(path.parent)


@contextmanager
def replacing(path: Path, drafts: Path | None = None) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only once it is whole and on disk."""
    with disk_errors(), Draft(drafts or path.parent) as draft:
        yield draft.file
        draft.publish(path)


def clear_drafts(folder: Path, older_than: float = 0) -> None:
    """Remove the drafts of writers that were killed."""
    for path in folder.glob(f"{DRAFT_PREFIX}*{DRAFT_SUFFIX}"):
        with suppress(OSError), path.open("r+b") as file:
            if path.stat().st_mtime <= time.time() - older_than and try_flock(file.fileno()):
                path.unlink()


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def try_flock(descriptor: int, *, shared: bool = False) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_NB | (fcntl.LOCK_SH if shared else fcntl.LOCK_EX))
    except BlockingIOError:
        return False
    return True


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise StorageFull("The disk is full. Free some space, then try again.") from error
        raise Unavailable(
            f"A file or folder cannot be used ({error.strerror}). Check it, then try again."
        ) from error


def make_folder(folder: Path) -> None:
    """Make a private folder, durably, in one that is there."""
    if not folder.is_dir():
        folder.mkdir(0o700, exist_ok=True)
        sync_path(folder.parent)


def sync_path(path: Path) -> None:
    """Put a file's bytes, or a folder's list of names, on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    # On macOS that stops at the drive's cache. Network drives refuse the call that goes further.
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):
            fcntl.fcntl(descriptor, full_sync)
