"""Jobs as lines in the service's log."""

import logging
import time
from collections.abc import Callable

from app.cli.terminal import printable, tally, title
from app.runtime.jobs import Progress

log = logging.getLogger(__name__)
SECONDS_BETWEEN_LINES = 2
ROUTINE = ("duplicates",)
"""These jobs run after every change, mostly for an instant. One is logged only if it lasts, or fails."""


class ProgressLog:
    """Logs a job every few seconds, and when it ends."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._next_line: dict[str, float] = {}
        self._announced: set[str] = set()

    def __call__(self, progress: Progress) -> None:
        if progress.state == "running":
            self._running(progress)
        else:
            self._ended(progress)

    def _running(self, progress: Progress) -> None:
        now = self._clock()
        first_line = now + SECONDS_BETWEEN_LINES if progress.kind in ROUTINE else now
        if progress.total and now >= self._next_line.setdefault(progress.id, first_line):
            self._next_line[progress.id] = now + SECONDS_BETWEEN_LINES
            self._announced.add(progress.id)
            log.info("%s: %d of %d", title(progress), progress.done, progress.total)

    def _ended(self, progress: Progress) -> None:
        for failure in progress.failures:
            log.warning("%s: %s", printable(failure["name"]), failure["reason"])
        if progress.kind not in ROUTINE or progress.id in self._announced or progress.state != "done":
            outcome = f"{progress.state}. {tally(progress.counts, progress.reasons)}"
            log.info("%s: %s", title(progress), outcome.rstrip())
        self._next_line.pop(progress.id, None)
        self._announced.discard(progress.id)
