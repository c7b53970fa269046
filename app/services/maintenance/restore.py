"""Bringing a backup of any format into an unused collection."""

import io
import itertools
import re
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote
from zipfile import BadZipFile, ZipFile

import orjson
from sqlalchemy import Connection, MetaData, Table, delete, select, update

from app.errors import Conflict, Invalid
from app.runtime.jobs import Job, Jobs
from app.services.collection import Collection
from app.services.maintenance.backup import FILES, MANIFEST, page_members
from app.store import catalogue, dump, file_uses
from app.store.database import Database, highest_image_id, reserve_image_ids
from app.store.disk import disk_errors
from app.store.migrating import SCHEMA_VERSION, migrate
from app.store.tables.features import features
from app.store.tables.images import images

Pages = Callable[[Table], Iterable[dump.Page]]


class Restored(NamedTuple):
    images: int
    missing: list[dict[str, Any]]
    """The id, name and sha256 of each image whose stored file the backup lacks."""


def restore(collection: Collection, jobs: Jobs, path: Path) -> Restored:
    """Restore all that the backup holds, or nothing."""
    if not path.is_file():
        raise Invalid(f"{path} is not a file. Name one that `lookalike backup` wrote.")
    try:
        with disk_errors(), ZipFile(path) as archive:
            return _restore(collection, jobs, archive, path.name)
    except (BadZipFile, zlib.error, KeyError, orjson.JSONDecodeError) as error:
        raise Invalid(f"{path} is not a whole Lookalike backup ({error}). Nothing was restored.") from error


def _restore(collection: Collection, jobs: Jobs, archive: ZipFile, subject: str) -> Restored:
    manifest = orjson.loads(archive.read(MANIFEST))
    if manifest["format"] > SCHEMA_VERSION:
        raise Conflict(f"The backup has format {manifest['format']}, from a newer Lookalike. Upgrade first.")
    with collection.database.reading() as db:
        _require_unused(db)
    names = [
        name.removeprefix(FILES) for name in archive.namelist() if re.fullmatch(FILES + "[0-9a-f]{64}", name)
    ]
    with (
        collection.database.lock("restore"),
        jobs.run("restore", subject, manifest["rows"] + len(names)) as job,
        _in_todays_format(archive, manifest, collection.folder / ".lookalike-restoring") as (pages, rows),
        collection.files.storing_all(names, _archived_files(archive, names, job)),
        collection.changing(long=True) as change,
    ):
        _require_unused(change.db)
        change.db.execute(delete(features))
        stamps = {"revision": change.revision, "values_revision": change.revision}
        _load(change.db, dump.BACKED_UP, pages, rows, stamps, job)
        catalogue.announce_change(change.db)
        reserve_image_ids(change.db, manifest["highest_id"])
        return Restored(dump.count(change.db, images), _without_files(change.db, set(names)))


def _require_unused(db: Connection) -> None:
    """Merely starting a server fills the catalogue, so that does not count."""
    has_rows = any(dump.count(db, table) for table in dump.BACKED_UP if table is not features)
    if has_rows or highest_image_id(db):
        raise Conflict("This collection has been used. Restore into a new --data folder or --database.")


def _load(
    db: Connection, tables: Sequence[Table], pages: Pages, rows: int, stamps: dict[str, int], job: Job | None
) -> None:
    loaded = 0
    for table in tables:
        for page in pages(table):
            dump.load(db, table, page, stamps)
            loaded += dump.rows_in(page)
            if job:
                job.advance(by=dump.rows_in(page))
    if loaded != rows:
        raise BadZipFile(f"it has {loaded} of {rows} rows")


def _without_files(db: Connection, restored: set[str]) -> list[dict[str, Any]]:
    copied = (
        select(images.c.id, images.c.name, images.c.sha256).where(~images.c.in_place).order_by(images.c.id)
    )
    lacking = [row._asdict() for row in db.execute(copied) if row[2] not in restored]
    file_uses.want_again(db, [image["id"] for image in lacking])
    return lacking


def _archived_files(archive: ZipFile, names: Sequence[str], job: Job) -> Iterator[tuple[str, bytes]]:
    """The backup checked each against its name, and the archive's checksum shows any change since."""
    for name in names:
        yield name, archive.read(FILES + name)
        job.advance()


def _archived_pages(archive: ZipFile, members: set[str], table: Table) -> Iterator[dump.Page]:
    if (lines := f"tables/{table.name}.jsonl") in members:
        with archive.open(lines) as member:
            yield from dump.pages_from_lines(table, io.BufferedReader(member, 1 << 20))  # type: ignore[type-var]
    for number in itertools.count():
        listed, binary = page_members(table, number)
        if listed not in members:
            return
        yield dump.decode(table, archive.read(listed), archive.read(binary))


@contextmanager
def _in_todays_format(
    archive: ZipFile, manifest: dict[str, Any], scratch: Path
) -> Iterator[tuple[Pages, int]]:
    """The pages, and how many rows they should have.

    An older backup is loaded into a scratch database of its own format, which the migrations then upgrade.
    """
    archived = partial(_archived_pages, archive, set(archive.namelist()))
    if manifest["format"] == SCHEMA_VERSION:
        yield archived, manifest["rows"]
        return
    shutil.rmtree(scratch, ignore_errors=True)  # A restore that was killed leaves it behind.
    scratch.mkdir()
    database = Database(f"sqlite:///{quote(str(scratch))}/backup.db")
    try:
        migrate(database, manifest["format"])
        with database.writing() as db:
            _load_as_it_was(db, archived, manifest)
        migrate(database)
        with database.frozen() as db:
            yield partial(dump.pages, db), sum(dump.count(db, table) for table in dump.BACKED_UP)
    finally:
        database.close()
        shutil.rmtree(scratch)


def _load_as_it_was(db: Connection, pages: Pages, manifest: dict[str, Any]) -> None:
    schema = MetaData()
    schema.reflect(db)
    _load(db, schema.sorted_tables, pages, manifest["rows"], stamps={}, job=None)
    collection = schema.tables["collection"]
    if columns := {name: value for name, value in manifest.items() if name in collection.columns}:
        db.execute(update(collection).values(columns))
