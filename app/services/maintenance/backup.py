"""A whole collection as one zip file: a manifest, a file of JSON lines for each table, and the image files."""

import hashlib
import zipfile
from pathlib import Path
from typing import NamedTuple

import orjson
from sqlalchemy import Table

from app.runtime.jobs import Jobs
from app.services.collection import Collection
from app.store import dump, file_uses, images
from app.store.database import highest_image_id
from app.store.files import replacing
from app.store.migrating import SCHEMA_VERSION
from app.store.tables.images import images as image_table

MANIFEST = "lookalike.json"


class Saved(NamedTuple):
    images: int
    in_place: int
    """Images whose originals are the user's own files, and are left out."""
    missing: list[str]
    """Stored files that were missing or damaged."""


def table_member(table: Table) -> str:
    return f"tables/{table.name}.jsonl"


def backup(collection: Collection, jobs: Jobs, path: Path) -> Saved:
    """The collection at one moment. Writers go on, and only the removal of files waits."""
    with (
        collection.files.frozen(),
        collection.database.frozen() as db,
        replacing(path) as file,
        zipfile.ZipFile(file, "w") as archive,
    ):
        stored = file_uses.all_used(db)
        rows = sum(dump.count(db, table) for table in dump.BACKED_UP)
        manifest = {"format": SCHEMA_VERSION, "highest_id": highest_image_id(db), "rows": rows}
        archive.writestr(MANIFEST, orjson.dumps(manifest))
        missing = []
        with jobs.run("backup", path.name, rows + len(stored)) as job:
            for table in dump.BACKED_UP:
                with archive.open(table_member(table), "w", force_zip64=True) as member:
                    for line in dump.dump(db, table):
                        member.write(line)
                        job.advance()
            for sha256 in stored:
                data = collection.files.storage.read(sha256)
                if data is None or hashlib.sha256(data).hexdigest() != sha256:
                    missing.append(sha256)
                else:
                    archive.writestr(f"files/{sha256}", data)
                job.advance()
        return Saved(dump.count(db, image_table), images.count_in_place(db), missing)
