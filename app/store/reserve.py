"""Disk space that is set aside beside a SQLite file, so that images can be deleted when the disk is full."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

RESERVE_BYTES = 8 * 2**20
"""Twice what SQLite's log holds before it is copied into the database."""


class Reserve:
    def __init__(self, database_file: Path) -> None:
        self._path = Path(f"{database_file}.reserve")

    def keep(self) -> None:
        """The reserve itself must never be what fills the disk."""
        with suppress(OSError):
            if not self.is_needed():
                self._fill()

    def is_needed(self) -> bool:
        with suppress(OSError):
            return shutil.disk_usage(self._path.parent).free < 2 * self._size()
        return False

    @contextmanager
    def released(self) -> Iterator[None]:
        self._path.unlink(missing_ok=True)
        try:
            yield
        finally:
            with suppress(OSError):  # What does not fit now is added after a later deletion.
                self._fill()

    def _fill(self) -> None:
        with self._path.open("ab") as file:
            file.write(bytes(max(0, self._size() - file.tell())))

    def _size(self) -> int:
        return min(RESERVE_BYTES, shutil.disk_usage(self._path.parent).total // 4)
