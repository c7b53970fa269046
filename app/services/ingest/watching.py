"""Deciding which process keeps which folders up to date."""

import socket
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


class Sight(NamedTuple):
    """The folders as one process finds them."""

    remembered: list[Folder]
    to_scan: list[Folder]
    signature: int
    """It changes when a folder is added, mounted, unmounted or given other exclusions."""


def keep_folders_current(
    collection: Collection, extractor: Extractor, jobs: Jobs, named: Sequence[Path]
) -> None:
    """Runs until the process stops. Of the processes that see the same folders, one does the work."""
    if named:
        remember(collection, [root_of(path) for path in named], in_place=True)
    database, ever_seen = collection.database, set[bytes]()

    def keep_while_unchanged(first: Sight) -> None:
        keeper.scan_all_soon()
        sight = first
        while sight.signature == first.signature:
            keeper.tend(sight.remembered, sight.to_scan)
            if jobs.stopping.wait(0.25):
                return
            sight = _look(database, ever_seen)

    with ThreadPoolExecutor(1, "scan") as thread, closing(Events()) as events:
        keeper = Keeper(collection, extractor, jobs, events, thread)
        while not jobs.stopping.is_set():
            with suppress(Problem):  # The database may be away. An import that is under way waits for it.
                sight = _look(database, ever_seen)
                if sight.to_scan:
                    with database.try_lock(f"watch-{sight.signature}") as held:
                        if held:
                            keep_while_unchanged(sight)
                            continue
            events.close()
            jobs.stopping.wait(0.5)


def _look(database: Database, ever_seen: set[bytes]) -> Sight:
    """Adds the folders that are there to `ever_seen`."""
    with database.reading() as db:
        remembered = folders.in_place(db)
    visible = {folder.path for folder in remembered if is_visible(folder.path)}
    ever_seen |= visible
    is_only_host = database.file is not None  # Replicas need Postgres.

    def has_gone(folder: Folder) -> bool:
        """Otherwise it may be another replica's, and must be left alone."""
        is_wanted_here = folder.is_requested and folder.seen_by in (None, socket.gethostname())
        is_ours = is_only_host or folder.path in ever_seen or is_wanted_here
        return is_ours and not is_out_of_sight(folder)

    to_scan = [folder for folder in remembered if folder.path in visible or has_gone(folder)]
    described = [(folder.path, folder.exclude, folder.path in visible) for folder in to_scan]
    return Sight(remembered, to_scan, zlib.crc32(repr(described).encode()))
