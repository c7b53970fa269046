"""The snapshots of one index on disk. They are only a cache: losing or damaging one costs a rebuild."""

import secrets
import shutil
import threading
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection

from app.services.indexes.build_lock import BuildLock
from app.store import revisions
from app.store.database import Database
from app.store.disk import disk_errors


class Snapshots:
    """Each is a folder named VERSION.TOKEN. The database knows which revision a token stands for."""

    def __init__(self, folder: Path, database: Database, stopping: threading.Event) -> None:
        self.folder = folder
        self.database = database
        self.lock = BuildLock(folder, stopping)

    def trusted(self, db: Connection, version: str, since: int) -> list[tuple[int, Path]]:
        """Those of this version and of this database's own history, newest first, with their revisions."""
        found = []
        for path in self.folder.glob(f"{version}.*"):
            revision = revisions.checkpoint(db, path.suffix.removeprefix("."))
            if revision is not None and revision >= since:
                found.append((revision, path))
        return sorted(found, reverse=True)

    def publish(self, version: str, revision: int, write: Callable[[Path], None]) -> None:
        """Write a snapshot, and remove all others. A process that has mapped one keeps it until it moves on."""
        draft = self.folder / f"draft.{secrets.token_hex(8)}"
        try:
            with disk_errors():
                self.clear(keep=f"{version}.*")
                draft.mkdir(parents=True)
                write(draft)
                with self.database.writing() as db:
                    token = revisions.add_checkpoint(db, revision)
                published = draft.rename(self.folder / f"{version}.{token}")
                self.clear(keep=published.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def clear(self, keep: str | None = None) -> None:
        """Remove every snapshot whose name does not match the pattern `keep`."""
        for path in self.folder.glob("*"):
            may_be_in_the_making = path.match("draft.*") and not self.lock.is_held
            if not may_be_in_the_making and (keep is None or not path.match(keep)):
                shutil.rmtree(path, ignore_errors=True)
