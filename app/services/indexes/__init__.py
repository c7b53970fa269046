"""All that a process holds in memory about a collection, and keeps up to date by following revisions."""

from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Connection

from app.runtime import Runtime
from app.services.catalogue.catalogue import Catalogue, LiveCatalogue
from app.services.file_store import FileStore
from app.services.indexes.fields.indexer import live_fields
from app.services.indexes.groups import DuplicateGroups
from app.services.indexes.keypoints import Keypoints
from app.services.indexes.snapshots import Snapshots
from app.services.indexes.vectors import VectorIndex
from app.store.database import Database
from app.store.revisions import Head


class Indexes:
    def __init__(
        self, folder: Path, database: Database, files: FileStore, catalogue: LiveCatalogue, runtime: Runtime
    ) -> None:
        """Snapshots are kept in `folder`, and in folders beside it whose names begin alike."""
        self._snapshots = {
            "vectors": Snapshots(folder, database),
            "keypoints": Snapshots(folder.with_name(f"{folder.name}-keypoints"), database),
            "fields": Snapshots(folder.with_name(f"{folder.name}-fields"), database),
        }
        self.vectors = VectorIndex(self._snapshots["vectors"], catalogue, runtime.jobs)
        self.keypoints = Keypoints(self._snapshots["keypoints"], folder.parent, runtime.jobs)
        self.fields = live_fields(self._snapshots["fields"], runtime.jobs)
        self.duplicates = DuplicateGroups(database, files, runtime.extractor, runtime.jobs)

    def maintain(self, db: Connection, head: Head, catalogue: Catalogue, *, tidy: bool) -> None:
        self.vectors.maintain(db, head, tidy=tidy)
        self.fields.maintain(db, tidy=tidy)
        self.keypoints.maintain(db, catalogue, tidy=tidy)

    def faults(self, db: Connection, catalogue: Catalogue) -> Iterator[str]:
        """What is wrong with the snapshots on disk. `db` must be frozen."""
        yield from self.vectors.faults(db, catalogue)
        yield from self.fields.faults(db)
        yield from self.keypoints.faults(db, catalogue)

    def clear_snapshots(self) -> None:
        for snapshots in self._snapshots.values():
            snapshots.clear()
