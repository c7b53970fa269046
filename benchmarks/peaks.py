"""The most memory that a process held while something ran."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil


@dataclass
class Peak:
    resident: int = 0
    private: int = 0
    """Without the mapped files, which the system can take back."""


@contextmanager
def peak_memory(process: psutil.Process) -> Iterator[Peak]:
    peak, done = Peak(), threading.Event()

    def watch() -> None:
        while not done.wait(0.01):
            memory = process.memory_info()
            peak.resident = max(peak.resident, memory.rss)
            peak.private = max(peak.private, memory.rss - memory.shared)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()
