"""Deciding which process keeps which folders up to date."""

import socket
import time
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from app.errors import Problem
from app.runtime.extraction import Extractor
from app.runtime.jobs import Jobs
from app.services.collection import Collection
from app.services.ingest.events import Events
from app.services.ingest.folders import remember, root_of
from app.services.ingest.keeper import Keeper
from app.services.ingest.scan.scope import is_out_of_sight, is_visible
from app.store import folders
from app.store.database import Database
from app.store.folders import Folder

HANDOVER_SECONDS = 60
"""A folder that a command adds is left to it for this long, so that a script's next `add` counts its own changes."""


class Sight(NamedTuple):
    """The folders as one process finds them."""

    remembered: list[Folder]
    to_scan: list[Folder]
    signature: int
    """It changes when a folder is added, mounted, unmounted or given other exclusions."""


class Lookout:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._ever_seen: set[bytes] = set()
        self._handovers = {folder.path: 0.0 for folder in self._remembered()}

    def look(self) -> Sight:
        remembered = self._remembered()
        visible = {folder.path for folder in remembered if is_visible(folder.path)}
        self._ever_seen |= visible
        to_scan = [
            folder
            for folder in remembered
            if self._is_handed_over(folder) and (folder.path in visible or self._has_gone(folder))
        ]
        described = [(folder.path, folder.exclude, folder.path in visible) for folder in to_scan]
        return Sight(remembered, to_scan, zlib.crc32(repr(described).encode()))

    def _remembered(self) -> list[Folder]:
        with self._database.reading() as db:
            return folders.in_place(db)

    def _is_handed_over(self, folder: Folder) -> bool:
        handover = self._handovers.setdefault(folder.path, time.monotonic() + HANDOVER_SECONDS)
        return folder.requests > 0 or time.monotonic() >= handover

    def _has_gone(self, folder: Folder) -> bool:
        """A folder that is not here may instead be another replica's, and must then be left alone."""
        is_only_host = self._database.file is not None  # Replicas need Postgres.
        is_wanted_here = folder.is_requested and folder.seen_by in (None, socket.gethostname())
        is_ours = is_only_host or folder.path in self._ever_seen or is_wanted_here
        return is_ours and not is_out_of_sight(folder)


def keep_folders_current(
    collection: Collection, extractor: Extractor, jobs: Jobs, named: Sequence[Path]
) -> None:
    """Runs until the process stops. Of the processes that see the same folders, one does the work."""
    if named:
        remember(collection, [root_of(path) for path in named], in_place=True)
    lookout = Lookout(collection.database)

    def keep_while_unchanged(first: Sight) -> None:
        keeper.scan_all_soon()
        sight = first
        while sight.signature == first.signature:
            keeper.tend(sight.remembered, sight.to_scan)
            if jobs.stopping.wait(0.25):
                return
            sight = lookout.look()

    with ThreadPoolExecutor(1, "scan") as thread, closing(Events()) as events:
        keeper = Keeper(collection, extractor, jobs, events, thread)
        while not jobs.stopping.is_set():
            with suppress(Problem):  # The database may be away. An import that is under way waits for it.
                sight = lookout.look()
                if sight.to_scan:
                    with collection.database.try_lock(f"watch-{sight.signature}") as held:
                        if held:
                            keep_while_unchanged(sight)
                            continue
            events.close()
            jobs.stopping.wait(0.5)
