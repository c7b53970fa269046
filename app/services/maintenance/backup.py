"""A whole collection as one zip file: a manifest, the pages of each table, and the image files."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import orjson
from sqlalchemy import Connection, Table

from app.errors import Conflict
from app.runtime.jobs import Job, Jobs, in_parallel
from app.services.collection import Collection
from app.services.images.outputs import checked_output
from app.store import dump, file_uses, images
from app.store.database import highest_image_id
from app.store.disk import Draft, clear_drafts, disk_errors
from app.store.files import Files
from app.store.migrating import SCHEMA_VERSION
from app.store.tables.images import images as image_table

MANIFEST = "lookalike.json"
FILES = "files/"


class Saved(NamedTuple):
    path: Path
    images: int
    in_place: int
    """Images whose originals are the user's own files, and are left out."""
    missing: list[str]
    """Stored files that were missing or damaged."""


def page_members(table: Table, number: int) -> tuple[str, str]:
    return f"tables/{table.name}/{number}.json", f"tables/{table.name}/{number}.bin"


def backup(collection: Collection, jobs: Jobs, path: Path) -> Saved:
    """The collection at one moment. Writers go on, and only the removal of files waits.

    A backup that lacks files never takes the name that was asked for, which a whole one may have.
    """
    target = checked_output(path, collection)
    clear_drafts(target.parent)
    with collection.files.frozen(), disk_errors(), Draft(target.parent) as draft:
        with ZipFile(draft.file, "w") as archive, jobs.run("backup", path.name, 0) as job:
            # The transaction ends before the slow part, since a long one makes either database grow.
            with collection.database.frozen() as db:
                if target.exists() and not highest_image_id(db):
                    raise Conflict(
                        f"This collection has never had an image, so {path} is kept. Check --data and --database."
                    )
                stored = file_uses.all_used(db)
                counts = dump.count(db, image_table), images.count_in_place(db)
                job.progress.total = len(stored)
                _write_tables(db, archive, job)
            missing = _write_files(collection.files.storage, stored, archive, job)
        if missing:
            path = path.with_name(f"{path.name.removesuffix('.zip')}.incomplete.zip")
            target = checked_output(target.with_name(path.name), collection)
        draft.publish(target)
    return Saved(target, *counts, missing)


def sound_files(storage: Files, names: Sequence[str]) -> Iterator[tuple[str, bytes | None]]:
    """Each name with its file's bytes, or with None if the file is missing or damaged."""

    def read(name: str) -> tuple[str, bytes | None]:
        data = storage.read(name)
        return name, data if data and hashlib.sha256(data).hexdigest() == name else None

    return in_parallel(read, names, storage.readers) if storage.readers > 1 else map(read, names)


def _write_tables(db: Connection, archive: ZipFile, job: Job) -> None:
    rows = sum(dump.count(db, table) for table in dump.BACKED_UP)
    job.progress.total += rows
    job.report()
    manifest = {"format": SCHEMA_VERSION, "highest_id": highest_image_id(db), "rows": rows}
    archive.writestr(MANIFEST, orjson.dumps(manifest))
    for table in dump.BACKED_UP:
        for number, page in enumerate(dump.pages(db, table)):
            for member, content in zip(page_members(table, number), dump.encode(table, page), strict=True):
                archive.writestr(member, content)
            job.advance(by=dump.rows_in(page))


def _write_files(storage: Files, names: Sequence[str], archive: ZipFile, job: Job) -> list[str]:
    """Returns the names of those that are left out."""
    missing = []
    for name, data in sound_files(storage, names):
        if data is None:
            missing.append(name)
        else:
            archive.writestr(FILES + name, data)
        job.advance()
    return missing
