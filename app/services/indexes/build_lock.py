"""The lock that lets the processes of one machine build a snapshot once between them."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from app.runtime.jobs import Stopping

WAIT_SECONDS = 2
HEARTBEAT_SECONDS = 0.5
SILENCE_SECONDS = 10
"""A holder with no heartbeat for this long is taken for a suspended command."""


class BuildLock:
    def __init__(self, folder: Path, stopping: threading.Event) -> None:
        self._lock = FileLock(folder.with_suffix(".lock"))
        self._heartbeat = folder.with_suffix(".heartbeat")
        self._stopping = stopping

    @property
    def is_held(self) -> bool:
        """By this thread."""
        return self._lock.is_locked

    @contextmanager
    def held(self, *, patient: bool) -> Iterator[bool]:
        """It is reentrant, and says whether it was had. It gives up soon, since a search may be waiting.

        A `patient` caller would have to build the same itself, and so waits for as long as the holder runs.
        """
        with ExitStack() as stack:
            if self._acquire(patient):
                stack.callback(self._lock.release)
                stack.enter_context(self._beating())
            yield self.is_held

    def _acquire(self, patient: bool) -> bool:
        # The disk may have no room for the lock, or the holder may have no heartbeat.
        with suppress(OSError):
            while True:
                with suppress(Timeout):
                    self._lock.acquire(WAIT_SECONDS)
                    return True
                if not patient or time.time() - self._heartbeat.stat().st_mtime > SILENCE_SECONDS:
                    break
                if self._stopping.is_set():
                    raise Stopping
        return False

    @contextmanager
    def _beating(self) -> Iterator[None]:
        released = threading.Event()

        def beat() -> None:
            while not released.wait(HEARTBEAT_SECONDS):
                with suppress(OSError):
                    self._heartbeat.touch()

        thread = threading.Thread(target=beat, name="heartbeat")
        thread.start()
        try:
            yield
        finally:
            released.set()
            thread.join()
