"""Bringing a backup of any format into an unused collection."""

import hashlib
import io
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import orjson
from sqlalchemy import Connection, MetaData, Table, delete, update

from app.errors import Conflict, Invalid
from app.runtime.jobs import Jobs
from app.services.collection import Collection
from app.services.maintenance.backup import MANIFEST, table_member
from app.store import catalogue, dump
from app.store.database import Database, highest_image_id, reserve_image_ids
from app.store.files import disk_errors
from app.store.migrating import SCHEMA_VERSION, migrate
from app.store.tables.features import features
from app.store.tables.images import images

Lines = Callable[[Table], Iterable[bytes]]
"""The dumped rows of each table."""


def restore(collection: Collection, jobs: Jobs, path: Path) -> int:
    """Restore all or nothing, and return the number of images."""
    if not path.is_file():
        raise Invalid(f"{path} is not a file. Name one that `lookalike backup` wrote.")
    try:
        with disk_errors(), zipfile.ZipFile(path) as archive:
            manifest = orjson.loads(archive.read(MANIFEST))
            if manifest["format"] > SCHEMA_VERSION:
                raise Conflict(
                    f"The backup has format {manifest['format']}, from a newer Lookalike. Upgrade first."
                )
            with collection.database.reading() as db:
                _require_unused(db)
            files = [name for name in archive.namelist() if name.startswith("files/")]
            with (
                jobs.run("restore", path.name, manifest["rows"] + len(files)) as job,
                _rows_in_todays_format(archive, manifest, collection.folder) as lines,
                collection.changing() as change,
            ):
                _require_unused(change.db)
                change.db.execute(delete(features))
                stamps = {"revision": change.revision, "values_revision": change.revision}
                for table in dump.BACKED_UP:
                    for count in dump.load(change.db, table, lines(table), stamps):
                        job.advance(by=count)
                for name in files:
                    data = archive.read(name)
                    collection.files.storage.put(hashlib.sha256(data).hexdigest(), data)
                    job.advance()
                catalogue.announce_change(change.db)
                reserve_image_ids(change.db, manifest["highest_id"])
                return dump.count(change.db, images)
    except (zipfile.BadZipFile, zlib.error, KeyError, orjson.JSONDecodeError) as error:
        raise Invalid(f"{path} is not a whole Lookalike backup ({error}). Nothing was restored.") from error


def _require_unused(db: Connection) -> None:
    """Merely starting a server fills the catalogue, so that does not count."""
    has_rows = any(dump.count(db, table) for table in dump.BACKED_UP if table is not features)
    if has_rows or highest_image_id(db):
        raise Conflict("This collection has been used. Restore into a new --data folder or --database.")


@contextmanager
def _rows_in_todays_format(
    archive: zipfile.ZipFile, manifest: dict[str, Any], scratch: Path
) -> Iterator[Lines]:
    """An older backup is loaded into a scratch database of its own format, which the migrations then upgrade."""
    if manifest["format"] == SCHEMA_VERSION:
        yield partial(_archived_lines, archive)
        return
    with tempfile.TemporaryDirectory(prefix="restoring-", dir=scratch) as folder:
        database = Database(f"sqlite:///{quote(folder)}/backup.db")
        try:
            migrate(database, manifest["format"])
            with database.writing() as db:
                _load_as_it_was(db, archive, manifest)
            migrate(database)
            with database.frozen() as db:
                yield partial(dump.dump, db)
        finally:
            database.close()


def _load_as_it_was(db: Connection, archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    schema = MetaData()
    schema.reflect(db)
    members = set(archive.namelist())
    loaded = sum(
        sum(dump.load(db, table, _archived_lines(archive, table), {}))
        for table in schema.sorted_tables
        if table_member(table) in members
    )
    if loaded != manifest["rows"]:
        raise zipfile.BadZipFile(f"it has {loaded} of {manifest['rows']} rows")
    collection = schema.tables["collection"]
    if columns := {name: value for name, value in manifest.items() if name in collection.columns}:
        db.execute(update(collection).values(columns))


def _archived_lines(archive: zipfile.ZipFile, table: Table) -> Iterator[bytes]:
    with archive.open(table_member(table)) as member:
        yield from io.BufferedReader(member, 1 << 20)  # type: ignore[type-var]
