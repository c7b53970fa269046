"""Which files and folders a scan leaves out. Paths are bytes, since they need not be UTF-8."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import translate
from pathlib import Path

from pathspec import GitIgnoreSpec

from app.errors import Invalid

SKIPPED_FOLDERS = (
    ".*",
    *("@eaDir", "@tmp", "@sharesnap", "@SynoResource", "#recycle", "#snapshot"),  # Synology
    *("@Recycle", "@Recently-Snapshot", "@__thumb", "@Transcode"),  # QNAP
    *("~snapshot", "~snapsht", "@GMT-*", "trashbox", "Network Trash Folder"),  # other shares
    *("$RECYCLE.BIN", "RECYCLER", "System Volume Information"),  # Windows
    *("__MACOSX", "Temporary Items", "Backups.backupdb"),  # macOS
    "lost+found",
    "lookalike.db.locks",
    "*.lrdata",  # Lightroom's previews
)
SKIPPED_FILES = (
    *("*.tmp", "*.temp", "*.part", "*.partial", "*.filepart", "*.crdownload", "*_exiftool_tmp"),
    *(".goutputstream-*", ".pending-*", ".tmp*", ".~*", ".*.*.??????"),  # The last is rsync's.
    *("*~", "*.bak", "*.*_original"),  # An editor's backup would draw the labels away from the edited file.
    ".trashed-*",
    "lookalike.db*",
)


def _any_of(patterns: Sequence[str]) -> re.Pattern[bytes]:
    return re.compile("|".join(translate(pattern.lower()) for pattern in patterns).encode())


_SKIPPED_FOLDER = _any_of(SKIPPED_FOLDERS)
_SKIPPED_FILE = _any_of(SKIPPED_FILES)


def parent(path: bytes) -> bytes:
    return path.rpartition(b"/")[0] or b"/"


def last_part(path: bytes) -> bytes:
    return path.rpartition(b"/")[2]


def lineage(path: bytes) -> Iterator[bytes]:
    """An absolute path, and then each folder above it."""
    yield path
    while path != b"/":
        path = parent(path)
        yield path


def below(folder: bytes, path: bytes) -> bytes:
    """The part of a path that comes after a folder above it."""
    return path[len(folder) :].lstrip(b"/")


def compile_patterns(patterns: Sequence[str]) -> GitIgnoreSpec:
    try:
        "".join(patterns).encode()
        return GitIgnoreSpec.from_lines(patterns)
    except (ValueError, re.error) as error:
        raise Invalid(f"An exclusion cannot be read ({error}). Write it as in a .gitignore file.") from None


class Rules:
    """A folder that the user named is never skipped. Inside it, the exclusions of the folders above it hold too."""

    def __init__(self, exclusions: Mapping[bytes, Sequence[str]], avoided: Iterable[Path] = ()) -> None:
        """`exclusions` has the patterns of every named folder, even of one that has none."""
        self.named = set(exclusions)
        self._avoided = {os.fsencode(path.resolve()) for path in avoided}
        self._specs = {folder: compile_patterns(lines) for folder, lines in exclusions.items() if lines}
        self._specs_by_folder: dict[bytes, list[tuple[bytes, GitIgnoreSpec]]] = {}

    def skips_entry(self, folder: bytes, name: bytes, *, is_folder: bool) -> bool:
        """Whether to skip one entry of a folder that is not itself skipped."""
        by_default = bool((_SKIPPED_FOLDER if is_folder else _SKIPPED_FILE).match(name.lower()))
        if not (is_folder or by_default or self._specs):
            return False
        path = folder.rstrip(b"/") + b"/" + name
        if path in self.named:
            return False
        if path in self._avoided:
            return True
        for owner, spec in self._specs_in(folder):
            excluded = spec.check_file(os.fsdecode(below(owner, path)) + ("/" if is_folder else "")).include
            if excluded is not None:
                return excluded
        return by_default

    def skips(self, path: bytes, *, is_folder: bool = False) -> bool:
        """Whether a walk from the nearest named folder would pass this path by."""
        for each in lineage(path):
            if each in self.named:
                return False
            if self.skips_entry(parent(each), last_part(each), is_folder=is_folder or each != path):
                return True
        return True

    def avoids(self, real_path: bytes) -> bool:
        """Whether a link leads to the collection's own files."""
        for each in lineage(real_path):
            if each in self.named or each in self._avoided:
                return each not in self.named
        return False

    def _specs_in(self, folder: bytes) -> list[tuple[bytes, GitIgnoreSpec]]:
        """Nearest first. Patterns that exclude this very folder were overruled when the user named it."""
        if folder not in self._specs_by_folder:
            self._specs_by_folder[folder] = [
                (owner, spec)
                for owner in lineage(folder)
                if (spec := self._specs.get(owner))
                and (owner == folder or not spec.match_file(os.fsdecode(below(owner, folder)) + "/"))
            ]
        return self._specs_by_folder[folder]
