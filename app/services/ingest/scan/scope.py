"""What a scan covers, and how it is to go about it."""

import os
import socket
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Self

from app.services.collection import Collection
from app.services.ingest.skipping import Rules, last_part, lineage
from app.services.ingest.walking import name_below
from app.store.folders import Folder, extended
from app.store.tables.columns import now

SIGHTING_HOLDS = timedelta(hours=2)
"""It is longer than a running service ever waits between two scans."""


@dataclass(frozen=True)
class Options:
    in_place: bool = True
    tags: Sequence[str] = ()
    prune: bool = False
    force: bool = False
    restore_removed: bool = False
    dry_run: bool = False
    watched_since_ns: int | None = None
    """Only a service sets it. It can wait for a file to be complete, since it will look again."""
    routine: bool = False
    """Whether nobody asked for this scan. It lets new files settle, and does not repeat earlier complaints."""

    @property
    def is_service(self) -> bool:
        return self.watched_since_ns is not None


@dataclass(frozen=True)
class Scope:
    roots: Sequence[bytes]
    """An image is named by its path below the first of these that holds it."""
    starts: Sequence[bytes]
    """The files and folders to look at. None lies below another."""
    rules: Rules
    out_of_sight: frozenset[bytes]
    """Folders that another host serves, and that this one cannot see."""

    @classmethod
    def of(
        cls,
        collection: Collection,
        remembered: Sequence[Folder],
        roots: Sequence[bytes],
        exclude: Sequence[str] = (),
    ) -> Self:
        exclusions = {folder.path: folder.exclude for folder in remembered}
        exclusions |= {root: extended(exclusions.get(root, []), exclude) for root in roots}
        own_files = [collection.folder, collection.folder / "files", collection.folder / "index"]
        out_of_sight = frozenset(folder.path for folder in remembered if is_out_of_sight(folder))
        return cls(roots, outermost(roots), Rules(exclusions, own_files), out_of_sight)

    def narrowed(self, paths: Iterable[bytes]) -> Self:
        wanted = [path for path in paths if not self.rules.skips(path, is_folder=as_path(path).is_dir())]
        return type(self)(self.roots, outermost(wanted), self.rules, self.out_of_sight)

    def walk_starts(self) -> set[bytes]:
        """A named folder is walked even where it lies inside a skipped one."""
        starts = set(self.starts)
        return starts | {folder for folder in self.rules.named if lies_in(folder, starts)}

    def root_of(self, path: bytes) -> bytes | None:
        for root in self.roots:
            if path == root or path.startswith(root.rstrip(b"/") + b"/"):
                return root
        return None

    def name_of(self, path: bytes) -> str:
        return name_below(self.root_of(path) or path.removesuffix(last_part(path)), path)


def as_path(path: bytes) -> Path:
    return Path(os.fsdecode(path))


def lies_in(path: bytes, places: set[bytes] | frozenset[bytes]) -> bool:
    return bool(places) and not places.isdisjoint(lineage(path))


def outermost(paths: Iterable[bytes]) -> list[bytes]:
    distinct = set(paths)
    return sorted(path for path in distinct if len(distinct.intersection(lineage(path))) == 1)


def is_visible(folder: bytes) -> bool:
    """An empty folder may be a mount point that waits for its drive."""
    try:
        with os.scandir(folder) as entries:
            return any(entries)
    except OSError:
        return False


def is_out_of_sight(folder: Folder) -> bool:
    seen_lately = folder.seen_at is not None and now() - folder.seen_at < SIGHTING_HOLDS
    return seen_lately and folder.seen_by != socket.gethostname() and not is_visible(folder.path)
