"""Adding files and folders, and the folders that the collection remembers."""

import os
import socket
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from app.errors import NotFound
from app.runtime.extraction import Extractor
from app.runtime.jobs import FAILURES_LISTED, Jobs, Progress
from app.services.collection import Collection
from app.services.images.details import Details
from app.services.ingest.scan.running import scan
from app.services.ingest.scan.scope import Options, Scope, as_path, is_visible
from app.services.ingest.walking import name_below
from app.services.recorded_jobs import recorded
from app.services.shapes import path_as_text
from app.store import folders, refusals
from app.store.database import Database
from app.store.folders import Folder
from app.store.tables.columns import now


@dataclass(frozen=True)
class FolderReport:
    id: int
    path: str
    exclude: list[str]
    counts: dict[str, int]
    last_scan: datetime | None
    failures: list[dict[str, str]]


def add_paths(
    collection: Collection,
    extractor: Extractor,
    jobs: Jobs,
    paths: Sequence[Path],
    tags: Sequence[str] = (),
    exclude: Sequence[str] = (),
    **choices: Any,
) -> Progress:
    """`choices` are fields of Options. Each folder is remembered, and a service then keeps an in-place one current."""
    options = Options(tags=Details(tags=list(tags)).tags, **choices)
    with collection.database.reading() as db:
        remembered = folders.every(db)
    for path in paths:
        is_given_up = options.prune and options.force and is_remembered(collection.database, path)
        if not (os.path.exists(path) or is_given_up):  # noqa: PTH110 (Path's raises for a closed folder)
            raise NotFound(f"{path} does not exist. Check the path, and that its drive is mounted.")
    roots = list(dict.fromkeys(map(root_of, paths)))
    if options.in_place:
        remembered = [folder for folder in remembered if folder.in_place or folder.path in roots]
    scope = Scope.of(collection, remembered, roots, exclude)
    if options.dry_run:
        return scan(collection, extractor, jobs, scope, options).progress

    # A new folder becomes the service's only afterwards, so that the two do not read the same files.
    directories = [root for root in roots if as_path(root).is_dir()]
    if exclude:
        remember(collection, directories, exclude, in_place=False)
    began = now()
    scope = replace(scope, out_of_sight=scope.out_of_sight - set(roots))
    progress = scan(collection, extractor, recorded(jobs, collection.database), scope, options).progress
    if options.in_place:
        scanned = remember(collection, directories, in_place=True)
        note_sighting(collection.database, scanned)
        with collection.database.writing() as db:
            for folder in scanned:
                folders.amend(db, folder.id, scanned_at=began)
            for root in set(roots) - set(directories):
                folders.forget(db, root)
    return progress


def root_of(path: Path) -> bytes:
    """A folder is known by its real path, however the user spells it."""
    return os.fsencode(os.path.realpath(path))


def is_remembered(database: Database, path: Path) -> bool:
    with database.reading() as db:
        return root_of(path) in [folder.path for folder in folders.in_place(db)]


def remember(
    collection: Collection, roots: Sequence[bytes], exclude: Sequence[str] = (), *, in_place: bool
) -> list[Folder]:
    with collection.changing() as change:
        return [folders.remember(change.db, root, exclude, in_place=in_place) for root in roots]


def note_sighting(database: Database, looked_at: Sequence[Folder]) -> None:
    """It tells the replicas that cannot see these folders that they have not gone."""
    visible = [folder for folder in looked_at if is_visible(folder.path)]
    with database.writing() as db:
        for folder in visible:
            folders.amend(db, folder.id, seen_by=socket.gethostname(), seen_at=now())


def list_folders(db: Connection) -> list[FolderReport]:
    return [_report(db, folder) for folder in folders.in_place(db)]


def scan_now(database: Database, folder_id: int, seconds: float) -> tuple[FolderReport, bool]:
    """Ask the process that watches a folder to scan it, and say whether it has done so within the time."""
    deadline = time.monotonic() + seconds
    with database.writing() as db:
        folders.request_scan(db, _get(db, folder_id).id)
        request = _get(db, folder_id).requests
    while True:
        with database.reading() as db:
            folder = _get(db, folder_id)
            is_done = folder.requests_met >= request
            if is_done or time.monotonic() > deadline:
                return _report(db, folder), is_done
        time.sleep(0.1)


def _get(db: Connection, folder_id: int) -> Folder:
    for folder in folders.in_place(db):
        if folder.id == folder_id:
            return folder
    raise NotFound(f"No folder has the id {folder_id}. List the folders with GET /folders.")


def _report(db: Connection, folder: Folder) -> FolderReport:
    return FolderReport(
        id=folder.id,
        path=path_as_text(folder.path),
        exclude=folder.exclude,
        counts=folders.counts(db, folder.path)._asdict(),
        last_scan=folder.scanned_at,
        failures=[
            {"name": name_below(folder.path, path), "reason": reason}
            for path, reason in refusals.needing_attention(db, folder.path, FAILURES_LISTED)
        ],
    )
