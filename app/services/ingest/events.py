"""Hearing of changes from the operating system.

Each folder is watched by itself. A recursive watch would spend the system's few watches on snapshots and
thumbnails, and would report the changes in a linked folder under whichever of its paths it met last.
"""

import logging
import os
import sys
from collections.abc import Generator, Iterable

import watchfiles
from watchfiles import Change

from app.services.ingest.scan.scope import Scope, as_path, lies_in, outermost
from app.services.ingest.walking import walk

log = logging.getLogger(__name__)
logging.getLogger("watchfiles").setLevel(logging.WARNING)
Watch = Generator[set[tuple[Change, str]], None, None]
MOST_CHANGES = 1000
"""Past this many at once, the system may have dropped some, and a whole scan is no dearer."""
WATCHES_TREES = sys.platform != "linux"
"""On other systems one watch covers a whole tree."""


class ChangesLost(Exception):
    """Only a whole scan can tell what has happened."""


class Events:
    def __init__(self) -> None:
        self.is_complete = True
        """Whether every folder is watched."""
        self._folders: set[bytes] = set()
        self._recent_folders: set[bytes] = set()
        # New folders get a small watch of their own, since a watch cannot be extended, only made anew.
        self._watches: dict[str, Watch] = {}
        self._heard: set[tuple[Change, str]] = set()

    def close(self) -> None:
        for watch in self._watches.values():
            watch.close()
        self._watches.clear()
        self._folders, self._recent_folders = set(), set()

    def cover(self, scope: Scope) -> None:
        """Watch all of a scope's folders. Call it just before a whole scan, which finds what this misses."""
        folders = _folders_in(scope)
        if folders != self._folders or not self.is_complete:
            self.close()
            was_complete, self.is_complete = self.is_complete, True
            self._folders = folders
            self._start("all", folders)
            if self.is_complete:
                self._watch_new_folders(scope)
            if was_complete and not self.is_complete:
                log.warning(
                    "Not every folder can be watched, so changes are found by scanning. "
                    "On Linux, raise fs.inotify.max_user_watches."
                )

    def changes(self, scope: Scope) -> set[bytes]:
        """The paths in the scope that have changed. It waits a moment. Raises ChangesLost."""
        try:
            for watch in self._watches.values():
                self._heard |= next(watch)
        except (OSError, RuntimeError, StopIteration):  # The library fails on a name that is not UTF-8.
            self.close()
            raise ChangesLost from None
        heard, self._heard = self._heard, set()
        if len(heard) > MOST_CHANGES:
            self.close()
            raise ChangesLost
        # That a folder was "modified" says nothing of the files in it.
        paths = {
            os.fsencode(path)
            for change, path in heard
            if change != Change.modified or os.fsencode(path) not in self._folders
        }
        narrowed = scope.narrowed(paths)
        self._follow_folders(narrowed)
        return set(narrowed.starts)

    def _follow_folders(self, changed: Scope) -> None:
        starts = set(changed.starts)
        if WATCHES_TREES or not any(path in self._folders or as_path(path).is_dir() for path in starts):
            return
        self._folders = {folder for folder in self._folders if not lies_in(folder, starts)}
        was_complete = self.is_complete
        self._watch_new_folders(changed)
        if was_complete and not self.is_complete:
            raise ChangesLost

    def _watch_new_folders(self, scope: Scope) -> None:
        """It lists again and again, as a subfolder may be made between a listing and the start of its watch."""
        for _ in range(5):
            new = _folders_in(scope) - self._folders
            if not new:
                return
            self._folders |= new
            self._recent_folders = (self._recent_folders & self._folders) | new
            self._start("recent", self._recent_folders)

    def _start(self, role: str, folders: Iterable[bytes]) -> None:
        """The former watch is heard out once the new one runs, so that nothing falls between them."""
        wanted = outermost(folders) if WATCHES_TREES else list(folders)
        usable = [os.fsdecode(folder) for folder in wanted if _is_utf8(folder) and os.access(folder, os.R_OK)]
        self.is_complete &= all(map(_is_utf8, wanted))
        if not usable:
            return
        watch = watchfiles.watch(
            *usable,
            watch_filter=None,
            recursive=WATCHES_TREES,
            debounce=200,
            step=100,
            rust_timeout=100,
            yield_on_timeout=True,
            force_polling=False,
        )
        try:
            self._heard |= next(watch)
            former, self._watches[role] = self._watches.get(role), watch
            if former:
                self._heard |= next(former)
                former.close()
        except (OSError, RuntimeError):
            self.is_complete = False


def _folders_in(scope: Scope) -> set[bytes]:
    return set(walk(scope.walk_starts(), scope.rules, folders_only=True).folders)


def _is_utf8(path: bytes) -> bool:
    return path.decode(errors="replace").encode() == path
