"""Index snapshots on disk. They are only a cache: losing or damaging one costs a rebuild."""

import logging
import secrets
import shutil
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection

from app.services.space import Space
from app.store import revisions
from app.store.database import Database
from app.store.files import disk_errors
from retrieval.scan.build import write_snapshot
from retrieval.scan.index import Index
from retrieval.scan.snapshot import DamagedSnapshot, Snapshot

log = logging.getLogger(__name__)


class IndexCache:
    def __init__(self, folder: Path, database: Database) -> None:
        self._folder = folder
        self._database = database

    def lock(self) -> FileLock:
        """Held while building, so that the workers of one machine build once between them."""
        return FileLock(self._folder.with_suffix(".lock"))

    def snapshots(self, db: Connection, space: Space) -> list[tuple[int, Path]]:
        """Those of this metric and of this database's own history, newest first, with their revisions."""
        found = (
            (revisions.checkpoint(db, path.suffix[1:]), path)
            for path in self._folder.glob(f"{space.version}.*")
        )
        return sorted(((revision, path) for revision, path in found if revision is not None), reverse=True)

    def read(self, db: Connection, space: Space) -> tuple[Index, int]:
        """The newest sound snapshot and its revision, or else an empty index."""
        for revision, path in self.snapshots(db, space):
            try:
                return Index.over(Snapshot.read(path)), revision
            except DamagedSnapshot as error:
                log.warning("Rebuilding the index, since its snapshot %s.", error)
        return Index.over(Snapshot.empty(space.layout.width)), 0

    def replace(self, index: Index, space: Space, revision: int) -> None:
        """Make `index` the only snapshot. Processes that have mapped another one keep it until they move on."""
        draft = self._folder / f"draft.{secrets.token_hex(8)}"
        try:
            with disk_errors():
                self.clear(keep=f"{space.version}.*" if len(index) else None)
                if len(index):
                    draft.mkdir(parents=True)
                    write_snapshot(
                        draft, index.ids, index.vectors, space.layout.spread(space.default_weights)
                    )
                    with self._database.writing() as db:
                        token = revisions.add_checkpoint(db, revision)
                    self.clear(keep=draft.rename(self._folder / f"{space.version}.{token}").name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def clear(self, keep: str | None = None) -> None:
        for path in self._folder.glob("*"):
            if not (keep and path.match(keep)):
                shutil.rmtree(path, ignore_errors=True)
