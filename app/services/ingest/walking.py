"""Listing the files under some paths. It works on bytes, which are several times faster than Path objects."""

# ruff: noqa: PTH112, PTH114, PTH116

import os
import stat
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from app.services.ingest.skipping import Rules, below, last_part
from app.services.shapes import path_as_text
from app.store.stamps import Stamp, stamp_of


class Found(NamedTuple):
    path: bytes
    stamp: Stamp
    device: int
    linked: bool
    """Whether the path leads through a symbolic link."""

    @property
    def identity(self) -> tuple[int, Stamp]:
        """It is the same for every link to one file."""
        return self.device, self.stamp


@dataclass
class Listing:
    files: dict[bytes, Found] = field(default_factory=dict)
    """In name order, except that what lies behind a symbolic link comes last."""
    folders: list[bytes] = field(default_factory=list)
    troubles: dict[bytes, str] = field(default_factory=dict)
    """The paths that cannot be used, each with the reason."""
    unreachable: set[bytes] = field(default_factory=set)
    """Those of the troubles behind which files may still lie."""


class NamedFile(NamedTuple):
    name: str
    """The path below the folder, as valid text."""
    path: Path


def files_in(folder: Path, exclude: Sequence[str] = ()) -> list[NamedFile]:
    """The files that adding this folder would try, in name order. Links to one file give it once."""
    root = os.fsencode(folder.resolve())
    listing = walk([root], Rules({root: exclude}))
    return sorted(
        NamedFile(name_below(root, found.path), Path(os.fsdecode(found.path)))
        for found in without_links(listing.files.values())
    )


def name_below(root: bytes, path: bytes) -> str:
    return path_as_text(below(root, path) or last_part(path) or path)


def without_links(files: Iterable[Found]) -> list[Found]:
    """The first path of each file."""
    distinct: dict[tuple[int, Stamp], Found] = {}
    for found in files:
        distinct.setdefault(found.identity, found)
    return list(distinct.values())


def look_at(path: bytes) -> Found:
    """Raises OSError."""
    status = os.stat(path)
    return Found(path, stamp_of(status), status.st_dev, os.path.realpath(path) != path)


def walk(
    starts: Iterable[bytes],
    rules: Rules,
    *,
    folders_only: bool = False,
    on_folder: Callable[[], object] = lambda: None,
) -> Listing:
    """Links are followed, but no folder is entered twice. A start that does not exist gives nothing."""
    listing = Listing()
    entered: set[tuple[int, int]] = set()
    pending: list[bytes] = []
    # Links wait until the end, so that a file is known by its own path wherever it has one.
    links: deque[bytes] = deque()
    for start in sorted(starts, reverse=True):
        (pending if os.path.realpath(start) == start else links).append(start)

    def enter(folder: bytes, linked: bool) -> None:
        with os.scandir(folder) as scanned:
            entries = sorted(scanned, key=lambda entry: entry.name)
        listing.folders.append(folder)
        later = []
        for entry in entries:
            is_link = entry.is_symlink()
            is_folder = os.path.isdir(entry.path) if is_link else entry.is_dir()
            if (folders_only and not is_folder) or rules.skips_entry(folder, entry.name, is_folder=is_folder):
                continue
            if is_link:
                links.append(entry.path)
            elif is_folder:
                later.append(entry.path)
            else:
                visit(entry.path, linked)
        pending.extend(reversed(later))

    def visit(path: bytes, linked: bool) -> None:
        try:
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode):
                listing.files[path] = Found(path, stamp_of(status), status.st_dev, linked)
            elif not stat.S_ISDIR(status.st_mode):
                listing.troubles[path] = "It is not a regular file."
            elif (status.st_dev, status.st_ino) not in entered and not (linked and has_own_path(path)):
                entered.add((status.st_dev, status.st_ino))
                on_folder()
                enter(path, linked)
        except (FileNotFoundError, NotADirectoryError):
            if os.path.islink(path):
                listing.troubles[path] = "It is a link to something that is absent."
        except OSError as error:
            listing.troubles[path] = f"It cannot be read ({error.strerror})."
            listing.unreachable.add(path)

    def has_own_path(linked_folder: bytes) -> bool:
        return not rules.skips(os.path.realpath(linked_folder), is_folder=True)

    while pending:
        visit(pending.pop(), linked=False)
    while pending or links:
        path = pending.pop() if pending else links.popleft()
        if not rules.avoids(os.path.realpath(path)):
            visit(path, linked=True)
    return listing
