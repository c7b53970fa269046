"""The files that a feed's rows name."""

import os
import re
import stat
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from app.errors import NotFound
from app.runtime.extraction import feature_errors, require_file_size
from app.services.ingest.feeds.rows import shown
from features.decode.formats import identify

_ADDRESS = re.compile(r"[a-z]+://", re.IGNORECASE)


class PictureFile(NamedTuple):
    path: bytes
    size: int
    modified_ns: int


def locate(folder: bytes, file: str) -> PictureFile:
    """The file as it is now. Its path leads from `folder`, which ends in a slash."""
    cause = "it is not a file"
    for spelling in _spellings(file):
        path = spelling.encode() if spelling.startswith("/") else folder + spelling.encode()
        try:
            status = os.stat(path)  # noqa: PTH116 (a Path for each row would double the cost)
        except OSError as error:
            cause = str(error.strerror)
        except ValueError:
            cause = "its path has a NUL in it"
        else:
            if stat.S_ISREG(status.st_mode):
                return PictureFile(path, status.st_size, status.st_mtime_ns)
    if _ADDRESS.match(file):
        raise NotFound(f"{shown(file)} is a web address. Download the picture, and give its path.")
    raise NotFound(f"{shown(file)} cannot be read ({cause}). Give a path from the feed's folder.")


def read_picture(source: PictureFile) -> bytes:
    try:
        with Path(os.fsdecode(source.path)).open("rb") as file, feature_errors():
            identify(file.read(1024))
            require_file_size(source.size)
            file.seek(0)
            return file.read()
    except OSError as error:
        raise NotFound(f"Its file cannot be read ({error.strerror}). Check its permissions.") from None


def folder_of(feed: Path) -> bytes:
    return os.fsencode(feed.parent.resolve()) + b"/"


def _spellings(file: str) -> Iterator[str]:
    """The path as written, and as it would be if it came from Windows, or if it or its file came from a Mac."""
    yield file
    with_slashes = file.replace("\\", "/")
    yield with_slashes
    if not file.isascii():
        yield unicodedata.normalize("NFC", with_slashes)
        yield unicodedata.normalize("NFD", with_slashes)
