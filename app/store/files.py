"""Image files under their SHA-256, on a disk or in a bucket."""

import errno
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from app.errors import StorageFull, Unavailable

CHUNK = 256 * 2**10


class Stream(NamedTuple):
    """A file that is read a piece at a time, so that a slow reader holds little memory."""

    size: int
    chunks: Iterator[bytes]


class Files(Protocol):
    def put(self, sha256: str, data: bytes) -> None:
        """Store the file whole, and durably, before returning."""

    def read(self, sha256: str) -> bytes | None: ...

    def stream(self, sha256: str) -> Stream | None: ...

    def exists(self, sha256: str) -> bool: ...

    def remove(self, sha256: str) -> None: ...

    def names(self) -> Iterator[str]: ...

    def clear_unfinished(self) -> None:
        """Remove what writers left behind when they were killed."""


class DiskFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._incoming = folder / "incoming"

    def put(self, sha256: str, data: bytes) -> None:
        path = self._path(sha256)
        with disk_errors():
            _make_folder(self._incoming)
            _make_folder(path.parent)
        with replacing(path, drafts=self._incoming) as file:
            file.write(data)

    def read(self, sha256: str) -> bytes | None:
        with disk_errors(), suppress(FileNotFoundError):
            return self._path(sha256).read_bytes()
        return None

    def stream(self, sha256: str) -> Stream | None:
        with disk_errors(), suppress(FileNotFoundError):
            return stream_of(self._path(sha256).open("rb"))
        return None

    def exists(self, sha256: str) -> bool:
        return self._path(sha256).exists()

    def remove(self, sha256: str) -> None:
        with disk_errors():
            self._path(sha256).unlink(missing_ok=True)

    def names(self) -> Iterator[str]:
        return (path.name for path in self._folder.glob("??/*"))

    def clear_unfinished(self) -> None:
        for draft in self._incoming.glob("*"):
            with suppress(FileNotFoundError):
                if draft.stat().st_mtime < time.time() - 3600:
                    draft.unlink()

    def _path(self, sha256: str) -> Path:
        return self._folder / sha256[:2] / sha256


def stream_of(file: BinaryIO) -> Stream:
    """The whole of an open file, which is closed when the chunks end or are dropped."""

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield b""
            yield from iter(lambda: file.read(CHUNK), b"")

    started = chunks()
    next(started)  # Only a generator that has started runs its `with` block to the end when it is dropped.
    return Stream(os.fstat(file.fileno()).st_size, started)


@contextmanager
def replacing(path: Path, drafts: Path | None = None) -> Iterator[BinaryIO]:
    """A private file to write, which takes the place of `path` only once it is whole and on disk."""
    with disk_errors():
        descriptor, name = tempfile.mkstemp(".part", ".lookalike-", drafts or path.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            Path(name).replace(path)
        except BaseException:
            Path(name).unlink(missing_ok=True)
            raise
        _sync_folder(path.parent)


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


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
