"""Limits on waiting for proofs, so that the requests which wait never take every thread of a service."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from app.errors import Overloaded
from app.store.backend import Locked

STALL_SECONDS = 30
"""Proofs are stored every few seconds. Before the first, a process may have to compile code and read all leaders."""
SHORT_WAIT_SECONDS = 10
MOST_LONG_WAITS = 4


class Waiting:
    """What all the callers of one process know together, so that a stall is waited out only once."""

    def __init__(self) -> None:
        self._progress: tuple[int, float] | None = None
        self._long_waits = threading.Semaphore(MOST_LONG_WAITS)

    @contextmanager
    def wait(self) -> Iterator[Callable[[int], None]]:
        """Gives a function to call on each turn, with a number that changes with every stored proof.

        It raises a problem if the caller should stop waiting.
        """
        started, has_place = time.monotonic(), False

        def check(progress: int) -> None:
            nonlocal has_place
            now, seen = time.monotonic(), self._progress
            if seen is None or seen[0] != progress:
                self._progress = progress, now
            elif now - seen[1] > STALL_SECONDS:
                raise Locked
            if now - started > SHORT_WAIT_SECONDS and not has_place:
                has_place = self._long_waits.acquire(blocking=False)
                if not has_place:
                    raise Overloaded(
                        "Many new images are still being compared for duplicates. Try again later."
                    )
                places.callback(self._long_waits.release)

        with ExitStack() as places:
            yield check
        self._progress = None
