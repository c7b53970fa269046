"""Image files under their SHA-256, on a disk or in a bucket."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from app.store.disk import clear_drafts, disk_errors, make_folder, replacing, sync_path

CHUNK = 256 * 2**10
MARK = "mark"


class Stream(NamedTuple):
    """A file that is read a piece at a time, so that a slow reader holds little memory."""

    size: int
    chunks: Iterator[bytes]


class Files(Protocol):
    """The files of one collection. They lie under its id, so another collection never touches them."""

    readers: int
    """How many threads read many files fastest."""

    def put(self, sha256: str, data: bytes) -> None:
        """Store the file whole, and durably, before returning."""

    def put_all(self, files: Iterable[tuple[str, bytes]]) -> None:
        """Store files that no image uses yet. None need be whole or durable before the call returns."""

    def read(self, sha256: str) -> bytes | None: ...

    def stream(self, sha256: str) -> Stream | None: ...

    def exists(self, sha256: str) -> bool: ...

    def remove(self, sha256: str) -> None: ...

    def names(self) -> Iterator[str]: ...

    def read_mark(self) -> str | None: ...

    def write_mark(self, token: str) -> None:
        """Make the store, if it is not there."""

    def other_collections(self) -> Iterator[str]:
        """The places beside this store that hold files under another id."""

    def clear_unfinished(self) -> None:
        """Remove what writers left behind when they were killed."""


class DiskFiles:
    readers = 1

    def __init__(self, root: Path, uid: str) -> None:
        self._folder = root / uid
        self._incoming = self._folder / "incoming"

    def path(self, sha256: str) -> Path:
        return self._folder / f"{sha256[:2]}/{sha256}"

    def put(self, sha256: str, data: bytes) -> None:
        path = self.path(sha256)
        with disk_errors():
            make_folder(self._incoming)
            make_folder(path.parent)
        with replacing(path, drafts=self._incoming) as file:
            file.write(data)

    def put_all(self, files: Iterable[tuple[str, bytes]]) -> None:
        with disk_errors():
            for sha256, data in files:
                path = self.path(sha256)
                try:
                    path.write_bytes(data)
                except FileNotFoundError:
                    path.parent.mkdir(0o700)
                    path.write_bytes(data)
            os.sync()  # One flush of everything takes far less time than one of each file.
            sync_path(self._folder)

    def read(self, sha256: str) -> bytes | None:
        with disk_errors(), suppress(FileNotFoundError), self.path(sha256).open("rb", buffering=0) as file:
            return file.readall()
        return None

    def stream(self, sha256: str) -> Stream | None:
        with disk_errors(), suppress(FileNotFoundError):
            return stream_of(self.path(sha256).open("rb"))
        return None

    def exists(self, sha256: str) -> bool:
        with disk_errors():
            return self.path(sha256).exists()

    def remove(self, sha256: str) -> None:
        with disk_errors():
            self.path(sha256).unlink(missing_ok=True)

    def names(self) -> Iterator[str]:
        with disk_errors():
            for folder in self._folder.glob("??/"):
                yield from os.listdir(folder)  # noqa: PTH208 (a Path for each would take ten times as long)

    def read_mark(self) -> str | None:
        with disk_errors(), suppress(FileNotFoundError):
            return (self._folder / MARK).read_text(errors="replace")
        return None

    def write_mark(self, token: str) -> None:
        with disk_errors():
            make_folder(self._folder.parent)
            make_folder(self._folder)
        with replacing(self._folder / MARK) as file:
            file.write(token.encode())

    def other_collections(self) -> Iterator[str]:
        for folder in self._folder.parent.glob("*/"):
            if folder != self._folder and any(folder.glob("??/*")):
                yield str(folder)

    def clear_unfinished(self) -> None:
        clear_drafts(self._incoming, older_than=60)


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
