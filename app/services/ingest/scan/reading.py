"""Reading a listed file, and telling a bad one from one that is still being written."""

import fcntl
import os
import signal
import sys
import time

from app.errors import Damaged, Problem, Unsupported
from app.runtime.extraction import feature_errors, require_file_size
from app.services.ingest.scan.scope import as_path
from app.services.ingest.walking import Found
from app.store.refusals import Refusal
from app.store.stamps import stamp_of
from features.decode import READING, identify

PAST_A_LIMIT = "past a limit"
SETTLING_SECONDS = 1.5
"""A service reads no file that changed more recently, which also lets an editor's temporary file go by."""
STALL_SECONDS = 60
"""How long a transfer may pause before its half of a file is called damaged."""
OPEN_STALL_SECONDS = 3600
"""The same while the writer has the file open. It is bounded, since some shares say that of every file."""


class StillChanging(Exception):
    """The file is no longer as it was listed."""


def read(found: Found, *, whole: bool = True) -> bytes:
    """Raises OSError, StillChanging, or the Problem that the first bytes and the size give away."""
    with as_path(found.path).open("rb") as file, feature_errors():
        data = file.read(1024)
        identify(data)  # This spares reading the whole of a video.
        require_file_size(found.stamp.size)
        if whole:
            file.seek(0)
            data = file.read(found.stamp.size)
        if not found.stamp.shows_no_change(stamp_of(os.fstat(file.fileno()))):
            raise StillChanging
        return data


def refusal(found: Found, problem: Problem) -> Refusal:
    if isinstance(problem, Unsupported):
        format = getattr(problem.__cause__, "format", None)
        return Refusal(
            found.path, READING, f"unsupported {format}" if format else "not an image", None, found.stamp
        )
    kind = "damaged" if isinstance(problem, Damaged) else PAST_A_LIMIT
    return Refusal(found.path, READING, kind, str(problem), found.stamp)


def seconds_unchanged(found: Found) -> float:
    """A share's clock may be ahead of this one."""
    return abs(time.time_ns() - found.stamp.changed_ns) / 1e9


def may_be_incomplete(found: Found, watched_since_ns: int | None) -> bool:
    age = seconds_unchanged(found)
    if watched_since_ns is not None and found.stamp.changed_ns > watched_since_ns and age < STALL_SECONDS:
        return True
    return age < OPEN_STALL_SECONDS and _is_open_for_writing(found.path)


def _is_open_for_writing(path: bytes) -> bool:
    """Linux refuses a read lease on such a file. The lease ends at once, as the file is closed."""
    if sys.platform != "linux":
        return False
    try:
        with as_path(path).open("rb") as file:
            # A writer that arrives just now causes a signal, and the usual one would end the process.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
