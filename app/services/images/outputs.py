"""Files that a command writes for its user. None may take the place of a file that a collection needs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection

from app import limits
from app.errors import Invalid
from app.services.collection import Collection
from app.store import images, sources
from app.store.disk import disk_errors, replacing, sha256_of

DEFAULT_DATABASE = "lookalike.db"
DATABASE_SUFFIXES = ("", "-wal", "-shm", "-journal", ".locks", ".reserve")
IN_THE_DATA_FOLDER = ("files", "index", "api-key")


@contextmanager
def output_file(path: Path, collection: Collection | None = None) -> Iterator[BinaryIO]:
    """A file to write, which appears at `path` only once it is whole. Give the collection if one is open."""
    with replacing(checked_output(path, collection)) as file:
        yield file


def checked_output(path: Path, collection: Collection | None = None) -> Path:
    """Where `path` leads once links are followed, if a file may be written or moved there. Raises Invalid."""
    target = Path(os.path.realpath(path))
    with disk_errors():
        if path.exists() and not path.is_file():
            raise Invalid(f"{path} is not an ordinary file. Name a file to write.")
        if _is_stored_data(target, collection):
            raise Invalid(f"{path} is part of a collection, and is never overwritten. Choose another name.")
        if collection:
            with collection.database.reading() as db:
                if _is_original(db, target):
                    raise Invalid(
                        f"{path} is an image's original, and is never overwritten. Choose another name."
                    )
    return target


def _is_stored_data(target: Path, collection: Collection | None) -> bool:
    """Any folder with a database of the default name counts, since a command may be given the wrong --data."""
    folders = [folder for folder in target.parents if (folder / DEFAULT_DATABASE).exists()]
    databases = [folder / DEFAULT_DATABASE for folder in folders]
    if collection:
        folders.append(collection.folder)
        if collection.database.file:
            databases.append(collection.database.file.resolve())
    needed = [folder / name for folder in folders for name in IN_THE_DATA_FOLDER]
    needed += [Path(f"{database}{suffix}") for database in databases for suffix in DATABASE_SUFFIXES]
    # Some file systems ignore the case of letters.
    lowered = Path(str(target).lower())
    return any(lowered.is_relative_to(os.path.realpath(each).lower()) for each in needed)


def _is_original(db: Connection, target: Path) -> bool:
    known = sources.at(db, os.fsencode(target))
    if known and known.in_place:
        return True
    if not target.exists() or target.stat().st_size > limits.FILE_BYTES:
        return False
    # The collection may know the file by another path, which leads here through a link.
    sha256 = sha256_of(target)
    originals = (image.original for image in images.in_order(db, images.ids_with_bytes(db, sha256)))
    return any(original and original.exists() and original.samefile(target) for original in originals)
