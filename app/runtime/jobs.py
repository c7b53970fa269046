"""Long jobs, and how far they have come."""

import secrets
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, TypeVar

FAILURES_LISTED = 100
Item = TypeVar("Item")
Result = TypeVar("Result")
Kind = Literal[
    "import",
    "backfill",
    "index",
    "duplicates",
    "match",
    "sync",
    "vectors",
    "export",
    "backup",
    "restore",
    "verify",
    "compile",
]
State = Literal["running", "done", "stopped"]


class Stopping(Exception):
    """The process is shutting down. Every job can be resumed."""


@dataclass
class Progress:
    kind: Kind
    subject: str
    total: int
    done: int = 0
    state: State = "running"
    counts: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    failures: list[dict[str, str]] = field(default_factory=list)
    id: str = field(default_factory=lambda: secrets.token_hex(8))


Watcher = Callable[[Progress], None]


class Job:
    def __init__(self, progress: Progress, watchers: Sequence[Watcher], stopping: threading.Event) -> None:
        self.progress = progress
        self._watchers = watchers
        self._stopping = stopping
        self._next_report = 0.0

    def advance(self, outcome: str | None = None, by: int = 1) -> None:
        self.progress.done += by
        if outcome:
            self.progress.counts[outcome] += by
        if self._stopping.is_set():
            raise Stopping
        if time.monotonic() >= self._next_report:
            self.report()

    def fail(self, name: str, reason: str) -> None:
        if len(self.progress.failures) < FAILURES_LISTED:
            self.progress.failures.append({"name": name, "reason": reason})

    def report(self) -> None:
        self._next_report = time.monotonic() + 0.5
        for watcher in self._watchers:
            watcher(self.progress)


@dataclass(frozen=True)
class Jobs:
    """Starts jobs, tells the watchers of their progress, and stops them all when `stopping` is set."""

    watchers: Sequence[Watcher]
    stopping: threading.Event = field(default_factory=threading.Event)

    def also_watched_by(self, watcher: Watcher) -> "Jobs":
        return Jobs([*self.watchers, watcher], self.stopping)

    @contextmanager
    def run(self, kind: Kind, subject: str, total: int) -> Iterator[Job]:
        job = Job(Progress(kind, subject, total), self.watchers, self.stopping)
        job.report()
        try:
            yield job
            job.progress.state = "done"
        except BaseException:
            job.progress.state = "stopped"
            raise
        finally:
            job.report()


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Like `map`, on several threads, with a bounded amount of work in flight."""
    pool = ThreadPoolExecutor(threads)
    window: deque[Future[Result]] = deque()
    try:
        for item in items:
            window.append(pool.submit(work, item))
            if len(window) > 4 * threads:
                yield window.popleft().result()
        while window:
            yield window.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
