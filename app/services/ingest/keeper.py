"""When a service scans what. Changed paths are scanned as they are heard of, and everything at intervals."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from typing import NamedTuple

from app.runtime.extraction import Extractor
from app.runtime.jobs import Jobs, Progress
from app.services.collection import Collection
from app.services.ingest.events import MOST_CHANGES, ChangesLost, Events
from app.services.ingest.folders import note_sighting
from app.services.ingest.scan.running import Scanned, scan
from app.services.ingest.scan.scope import Options, Scope
from app.services.recorded_jobs import recorded
from app.store import folders
from app.store.folders import Folder
from app.store.tables.columns import now

QUIET_SECONDS = 0.4
"""Changes are gathered until they pause for this long, so that a series of renames is seen as a whole."""
LONGEST_GATHERING_SECONDS = 1.5
LONGEST_PAUSE_SECONDS = 3600
NEWS = ("added", "updated", "moved", "merged")


class Pace(NamedTuple):
    """How long to wait between whole scans."""

    least_seconds: float
    times_the_last: float


WITH_EVENTS = Pace(30, 100)
WITHOUT_EVENTS = Pace(2, 10)


class Keeper:
    def __init__(
        self, collection: Collection, extractor: Extractor, jobs: Jobs, events: Events, thread: Executor
    ) -> None:
        """Whole scans run on `thread`, so that a new file need not wait for a long import."""
        self._collection = collection
        self._extractor = extractor
        self._jobs = recorded(jobs, collection.database)
        self._events = events
        self._thread = thread
        self._began_ns = time.time_ns()
        self._reported: set[bytes] = set()
        self._whole_scan: Future[Scanned] | None = None
        self._whole_scan_due = 0.0
        self._paths_due: dict[bytes, float] = {}

    def scan_all_soon(self) -> None:
        self._whole_scan_due = 0

    def tend(self, remembered: Sequence[Folder], to_scan: Sequence[Folder]) -> None:
        """Do what is due. Call it several times a second."""
        scope = Scope.of(self._collection, remembered, [folder.path for folder in to_scan])
        is_requested = any(folder.is_requested for folder in to_scan)
        if self._whole_scan:
            self._collect(self._whole_scan)
        elif is_requested or time.monotonic() >= self._whole_scan_due:
            is_routine = self._reported.issuperset(scope.roots) and not is_requested
            self._reported.update(scope.roots)
            self._whole_scan_due = time.monotonic() + LONGEST_PAUSE_SECONDS
            self._events.cover(scope)
            self._whole_scan = self._thread.submit(self._scan_whole, scope, to_scan, is_routine)
        try:
            self._scan_changes(scope)
        except ChangesLost:
            self.scan_all_soon()

    def _collect(self, whole_scan: Future[Scanned]) -> None:
        if whole_scan.done():
            self._whole_scan = None
            scanned = whole_scan.result()
            self._postpone(scanned)
            pace = WITH_EVENTS if self._events.is_complete else WITHOUT_EVENTS
            pause = max(pace.least_seconds, pace.times_the_last * scanned.survey_seconds)
            self._whole_scan_due = min(self._whole_scan_due, time.monotonic() + pause)

    def _scan_whole(self, scope: Scope, covered: Sequence[Folder], is_routine: bool) -> Scanned:
        began = now()
        note_sighting(self._collection.database, covered)
        scanned = self._scan(scope, is_routine)
        with self._collection.database.writing() as db:
            for folder in covered:
                folders.amend(db, folder.id, scanned_at=began, requests_met=folder.requests)
        return scanned

    def _scan_changes(self, scope: Scope) -> None:
        heard = self._events.changes(scope)
        deadline = time.monotonic() + LONGEST_GATHERING_SECONDS
        while heard:
            self._paths_due |= dict.fromkeys(heard, 0)
            if time.monotonic() > deadline or self._jobs.stopping.wait(QUIET_SECONDS):
                break
            heard = self._events.changes(scope)
        paths = [path for path, due in self._paths_due.items() if due <= time.monotonic()]
        for path in paths:
            del self._paths_due[path]
        if len(paths) > MOST_CHANGES:
            raise ChangesLost
        if paths:
            self._postpone(self._scan(scope.narrowed(paths), is_routine=True))

    def _scan(self, scope: Scope, is_routine: bool) -> Scanned:
        def report_news(progress: Progress) -> None:
            """Scans that find nothing would crowd all else out of the log and the list of jobs."""
            if not is_routine or progress.failures or any(progress.counts[outcome] for outcome in NEWS):
                for watcher in self._jobs.watchers:
                    watcher(progress)

        jobs = Jobs([report_news], self._jobs.stopping)
        options = Options(watched_since_ns=self._began_ns, routine=is_routine)
        return scan(self._collection, self._extractor, jobs, scope, options)

    def _postpone(self, scanned: Scanned) -> None:
        for path, seconds in scanned.postponed.items():
            self._paths_due[path] = min(self._paths_due.get(path, math.inf), time.monotonic() + seconds)
