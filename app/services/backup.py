"""A whole collection as one zip file: a manifest, a file of JSON lines for each table, and the image files."""

import hashlib
import io
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import orjson
from sqlalchemy import Connection

from app.errors import Conflict, Invalid
from app.services.collection import Collection
from app.services.progress import Job
from app.store import dump, images, revisions, tables
from app.store.database import SCHEMA_VERSION, highest_image_id, reserve_image_ids
from app.store.files import disk_errors, replacing

MANIFEST = "lookalike.json"
SETTLED = ("wanted", "active", "model", "model_folder")
"""What the collection row says about its features."""


class Saved(NamedTuple):
    images: int
    in_place: int
    """Images whose originals are the user's own files, and are left out."""
    missing: list[str]
    """Stored files that were missing or damaged."""


def backup(collection: Collection, path: Path) -> Saved:
    """The collection at one moment. Writers go on, and only the removal of files waits."""
    with (
        collection.database.sole("files", wait=True),
        collection.database.frozen() as db,
        replacing(path) as file,
        zipfile.ZipFile(file, "w") as archive,
    ):
        head, stored = revisions.head(db), images.stored_files(db)
        rows = sum(dump.count(db, table) for table in dump.LASTING)
        manifest = {"format": SCHEMA_VERSION, "highest_id": highest_image_id(db), "rows": rows}
        archive.writestr(MANIFEST, orjson.dumps(manifest | {name: getattr(head, name) for name in SETTLED}))
        missing = []
        with collection.jobs.run("backup", path.name, rows + len(stored)) as job:
            for table in dump.LASTING:
                with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as member:
                    for line in dump.dump(db, table):
                        member.write(line)
                        job.advance()
            for sha256 in stored:
                data = collection.files.read(sha256)
                if data is None or hashlib.sha256(data).hexdigest() != sha256:
                    missing.append(sha256)
                else:
                    archive.writestr(f"files/{sha256}", data)
                job.advance()
        return Saved(dump.count(db, tables.images), images.count_in_place(db), missing)


def restore(collection: Collection, path: Path) -> int:
    """Fill an unused collection, all or nothing, and return the number of images."""
    if not path.is_file():
        raise Invalid(f"{path} is not a file. Name one that `lookalike backup` wrote.")
    try:
        with disk_errors(), zipfile.ZipFile(path) as archive, collection.changing() as (db, head):
            manifest = orjson.loads(archive.read(MANIFEST))
            if manifest["format"] != SCHEMA_VERSION:
                raise Conflict(
                    f"The backup has format {manifest['format']}, from a newer Lookalike. Upgrade first."
                )
            if highest_image_id(db) or any(dump.count(db, table) for table in dump.LASTING):
                raise Conflict(
                    "This collection has been used. Restore into a new --data folder or --database."
                )
            files = [name for name in archive.namelist() if name.startswith("files/")]
            with collection.jobs.run("restore", path.name, manifest["rows"] + len(files)) as job:
                _load_tables(db, archive, head.revision, job)
                for name in files:
                    data = archive.read(name)
                    collection.files.put(hashlib.sha256(data).hexdigest(), data)
                    job.advance()
            revisions.amend(db, **{name: manifest[name] for name in SETTLED})
            reserve_image_ids(db, manifest["highest_id"])
            return dump.count(db, tables.images)
    except (zipfile.BadZipFile, zlib.error, KeyError, orjson.JSONDecodeError) as error:
        raise Invalid(f"{path} is not a whole Lookalike backup ({error}). Nothing was restored.") from error


def _load_tables(db: Connection, archive: zipfile.ZipFile, revision: int, job: Job) -> None:
    stamps = {"revision": revision, "values_revision": revision}
    for table in dump.LASTING:
        with archive.open(f"tables/{table.name}.jsonl") as member:
            for count in dump.load(db, table, io.BufferedReader(member, 1 << 20), stamps):  # type: ignore[type-var]
                job.advance(by=count)
