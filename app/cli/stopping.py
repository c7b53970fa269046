"""Ending the process on time, even when its threads wait for a database that never answers."""

import logging
import os
import signal
import threading
from types import FrameType

from app import limits

log = logging.getLogger(__name__)


def stop_on_time() -> None:
    """Add a deadline to the handlers of SIGTERM and Ctrl-C. Call it once uvicorn has installed its own."""
    for number in (signal.SIGTERM, signal.SIGINT):
        _add_deadline(number)


def _add_deadline(number: int) -> None:
    stop_gracefully = signal.getsignal(number)
    assert callable(stop_gracefully)

    def handler(number: int, frame: FrameType | None) -> None:
        deadline = threading.Timer(limits.STOP_SECONDS, _stop_now)
        deadline.daemon = True
        deadline.start()
        stop_gracefully(number, frame)

    signal.signal(number, handler)


def _stop_now() -> None:
    log.error("Some work did not end in time, and is dropped. Nothing that was acknowledged is lost.")
    os._exit(1)
