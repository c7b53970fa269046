"""Waiting out a database that restarts, or a disk that is full."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from app.errors import Overloaded, StorageFull, Unavailable
from app.runtime.jobs import Stopping

log = logging.getLogger(__name__)
Result = TypeVar("Result")


@dataclass
class Patience:
    stopping: threading.Event
    seconds: float
    _last_warning: str = ""

    def do(self, work: Callable[[], Result]) -> Result:
        """The work must be safe to repeat."""
        deadline = time.monotonic() + self.seconds
        while True:
            try:
                return work()
            except (Unavailable, Overloaded, StorageFull) as outage:
                if time.monotonic() > deadline:
                    raise
                if str(outage) != self._last_warning:
                    self._last_warning = str(outage)
                    log.warning("The scan is waiting. %s", outage)
            if self.stopping.wait(1):
                raise Stopping
