"""Finding the files under the paths that a user names."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from app.store.sources import Source


class Found(NamedTuple):
    name: str
    """The path below the folder that was given, as valid text."""
    source: Source | None = None
    trouble: str = ""
    """Why there is no source."""


def walk(root: Path, avoid: Path) -> Iterator[Found]:
    """Every file in name order. Links are followed, but no folder is entered twice, and `avoid` never."""
    entered = {_identity(avoid.stat())} if avoid.exists() else set()
    start = os.fsencode(root)
    prefix = len(os.path.join(start if root.is_dir() else os.fsencode(root.parent), b""))  # noqa: PTH118
    pending, links = [start], list[bytes]()
    while pending or links:
        # Linked folders wait until the end, so that a file is known by its own path wherever it has one.
        path = pending.pop() if pending else links.pop(0)
        name = (path[prefix:] or b".").decode(errors="replace")
        try:
            status = os.stat(path)  # noqa: PTH116 (bytes paths are several times faster than Path)
            if stat.S_ISREG(status.st_mode):
                yield Found(name, Source(path, status.st_size, status.st_mtime_ns))
            elif not stat.S_ISDIR(status.st_mode):
                yield Found(name, trouble="It is not a regular file.")
            elif _identity(status) not in entered:
                entered.add(_identity(status))
                with os.scandir(path) as entries:
                    for entry in sorted(entries, key=lambda entry: entry.name, reverse=True):
                        (links if entry.is_symlink() else pending).append(entry.path)
        except OSError as error:
            yield Found(name, trouble=f"It cannot be read ({error.strerror}).")


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
