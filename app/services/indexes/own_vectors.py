"""An index for each of the user's own features, and the calibration that is measured on it."""

import hashlib
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path
from weakref import WeakSet

import numpy as np
from sqlalchemy import Connection

from app.runtime.jobs import Jobs
from app.services.catalogue import own
from app.services.catalogue.catalogue import Catalogue
from app.services.catalogue.values import read_matrices
from app.services.indexes.live import LiveIndex
from app.services.indexes.snapshots import Snapshots
from app.services.indexes.vector_rows import VectorIndexer
from app.store import catalogue as stored
from app.store import revisions
from app.store.database import Database
from app.store.tables.images import images
from features.descriptor import Descriptor
from retrieval.calibration import SAMPLE, Calibration
from retrieval.metric import Layout
from retrieval.scan.build import Chunk
from retrieval.scan.index import Index
from retrieval.scan.joint import unscaled_points


class OwnIndexer(VectorIndexer):
    # Supplied values leave `values_revision` alone, so that loading them disturbs no other index.
    stamp = images.c.revision

    def __init__(self, descriptor: Descriptor, since: int, jobs: Jobs) -> None:
        size = len(descriptor.components)
        layout = Layout((descriptor.name,), (size,), np.zeros(size), np.ones(size))
        super().__init__(layout, np.ones(1), own.digest(descriptor), since, jobs)
        self.by_direction = descriptor.distance == "cosine"
        self._descriptor = descriptor
        if descriptor.kind == "supplied":
            self.empty_until = since - 1  # A restore enters the feature and its values in one revision.

    def rows(self, db: Connection, ids: Sequence[int]) -> Chunk:
        [values] = read_matrices(db, ids, [self._descriptor]).values()
        rows = own.rows(self._descriptor, values)
        has_row = ~np.isnan(rows[:, 0])
        return np.array(ids, np.int64)[has_row], rows[has_row]


class OwnIndexes:
    def __init__(self, folder: Path, database: Database, jobs: Jobs) -> None:
        self._folder = folder
        self._database = database
        self._jobs = jobs
        self._live: dict[tuple[str, int], LiveIndex[Index]] = {}
        self._lock = threading.Lock()
        self._measured: WeakSet[Index] = WeakSet()

    def live(self, catalogue: Catalogue, name: str) -> LiveIndex[Index]:
        descriptor, since = catalogue.space.descriptors[name], catalogue.entries[name].revision
        identity = _identity(catalogue, name)
        with self._lock:
            if identity not in self._live:
                snapshots = Snapshots(self._folder / _folder_name(name), self._database, self._jobs.stopping)
                self._live[identity] = OwnIndexer(descriptor, since, self._jobs).live(snapshots)
            return self._live[identity]

    def maintain(self, db: Connection, catalogue: Catalogue, *, tidy: bool) -> None:
        self._forget_all_but(db, catalogue)
        for name in catalogue.space.calibrations:
            self.calibrate(db, catalogue, name)
            self.live(catalogue, name).maintain(db, tidy=tidy)

    def calibrate(self, db: Connection, catalogue: Catalogue, name: str) -> None:
        """Renew the feature's calibration in the catalogue, if its vectors have outgrown it."""
        index = self.live(catalogue, name).at(db, revisions.head(db))
        if index in self._measured or not len(index):
            return
        fresh = Calibration.of(unscaled_points(index, index.sample(SAMPLE, np.empty(0, np.int64))))
        if catalogue.space.calibrations[name].is_outdated_by(fresh):
            with self._database.writing() as writer:
                revisions.advance(writer)
                entry = stored.entries(writer).get(name)
                if entry and entry.revision == catalogue.entries[name].revision:
                    stored.put(writer, own.with_calibration(entry, fresh))
        self._measured.add(index)

    def _forget_all_but(self, db: Connection, catalogue: Catalogue) -> None:
        """Free the memory and the snapshots of features that are gone."""
        current = {_identity(catalogue, name) for name in catalogue.space.calibrations}
        with self._lock:
            self._live = {identity: live for identity, live in self._live.items() if identity in current}
        # The folders are listed before the names, so that one which another process has just made is spared.
        folders = {path.name for path in self._folder.glob("*/")}
        if folders:
            for name in folders - {*map(_folder_name, stored.names(db))}:
                shutil.rmtree(self._folder / name, ignore_errors=True)


def _identity(catalogue: Catalogue, name: str) -> tuple[str, int]:
    return own.digest(catalogue.space.descriptors[name]), catalogue.entries[name].revision


def _folder_name(name: str) -> str:
    """Two features may differ only in letter case, which not every file system tells apart."""
    return hashlib.sha256(name.encode()).hexdigest()[:16]
