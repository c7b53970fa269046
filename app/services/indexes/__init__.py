"""All that a process holds in memory about a collection, and keeps up to date by following revisions."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from app.runtime import Runtime
from app.services.catalogue.catalogue import Catalogue, LiveCatalogue
from app.services.file_store import FileStore
from app.services.indexes.fields.indexer import live_fields
from app.services.indexes.groups import DuplicateGroups
from app.services.indexes.groups.leaders import LeadersOnDisk
from app.services.indexes.keypoints import Keypoints
from app.services.indexes.scratch import allocate_in
from app.services.indexes.snapshots import Snapshots
from app.services.indexes.vectors import VectorIndex
from app.store.database import Database
from app.store.revisions import Head


class Indexes:
    def __init__(
        self, folder: Path, database: Database, files: FileStore, catalogue: LiveCatalogue, runtime: Runtime
    ) -> None:
        """Snapshots are kept in `folder`, and in folders beside it whose names begin alike."""
        jobs, allocate = runtime.jobs, partial(allocate_in, folder.parent)
        suffixes = {"vectors": "", "keypoints": "-keypoints", "fields": "-fields", "leaders": "-leaders"}
        self._snapshots = {
            name: Snapshots(folder.with_name(folder.name + suffix), database, jobs.stopping)
            for name, suffix in suffixes.items()
        }
        self.vectors = VectorIndex(self._snapshots["vectors"], catalogue, jobs)
        self.keypoints = Keypoints(self._snapshots["keypoints"], allocate, jobs)
        self.fields = live_fields(self._snapshots["fields"], allocate, jobs)
        self.duplicates = DuplicateGroups(
            database, files, runtime.extractor, jobs, self._snapshots["leaders"]
        )
        self._leaders = LeadersOnDisk(self._snapshots["leaders"])

    def maintain(self, db: Connection, head: Head, catalogue: Catalogue, *, tidy: bool) -> None:
        self.vectors.maintain(db, head, tidy=tidy)
        self.fields.maintain(db, tidy=tidy)
        self.keypoints.maintain(db, catalogue, tidy=tidy)
        self._leaders.maintain(db, tidy=tidy)

    def faults(self, db: Connection, catalogue: Catalogue) -> Iterator[str]:
        """What is wrong with the snapshots on disk. `db` must be frozen."""
        yield from self.vectors.faults(db, catalogue)
        yield from self.fields.faults(db)
        yield from self.keypoints.faults(db, catalogue)

    def clear_snapshots(self) -> None:
        for snapshots in self._snapshots.values():
            snapshots.clear()
