"""The index of ranking vectors."""

import threading
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from app import metrics
from app.runtime.jobs import Jobs
from app.services.catalogue.catalogue import Catalogue, LiveCatalogue
from app.services.catalogue.space import Space
from app.services.catalogue.values import read_matrices
from app.services.indexes.live import LiveIndex
from app.services.indexes.own_vectors import OwnIndexes
from app.services.indexes.snapshots import Snapshots
from app.services.indexes.vector_rows import VectorIndexer
from app.store import revisions
from app.store.revisions import Head
from app.store.tables.images import images
from retrieval.scan.build import Chunk
from retrieval.scan.index import Index
from retrieval.scan.joint import JointIndex, Member


class MainIndexer(VectorIndexer):
    """Of the built-in features. Every image has a row, whatever it lacks."""

    stamp = images.c.values_revision

    def __init__(self, catalogue: Catalogue, jobs: Jobs) -> None:
        self._space = space = Space(catalogue.space.built_in)
        since = max((catalogue.entries[name].revision for name in space.descriptors), default=0)
        super().__init__(space.layout, space.default_weights, space.version, since, jobs)

    def rows(self, db: Connection, ids: Sequence[int]) -> Chunk:
        vectors = self._space.vectors(read_matrices(db, ids, self._space.descriptors.values()))
        # A space may have no features for a while.
        return np.array(ids, np.int64), vectors.reshape(len(ids), self._space.layout.width)


class _Serving(NamedTuple):
    joined_at: dict[str, tuple[str, int]]
    """By name, the version of each computed feature that is indexed, and the revision at which it became ready."""
    main: LiveIndex[Index]


class VectorIndex:
    """Follows the catalogue too. A computed feature joins once its index is built, and a supplied one at once."""

    def __init__(self, snapshots: Snapshots, catalogue: LiveCatalogue, jobs: Jobs) -> None:
        folder = snapshots.folder
        self.own = OwnIndexes(folder.with_name(f"{folder.name}-own"), snapshots.database, jobs)
        self._snapshots = snapshots
        self._catalogue = catalogue
        self._jobs = jobs
        self._serving: _Serving | None = None
        self._switching = threading.Lock()

    def at(self, db: Connection, head: Head, catalogue: Catalogue) -> tuple[Space, JointIndex]:
        """The index uses `db` for as long as it is used itself."""
        serving = self._serving
        if serving is None or not serving.joined_at.items() <= _joined_at(catalogue).items():
            serving, catalogue = self._switch(db)
        space = catalogue.space.only({*serving.joined_at, *catalogue.supplied_names()})
        members = {
            name: Member(cache(partial(self.own.live(catalogue, name).at, db, head)), calibration)
            for name, calibration in space.calibrations.items()
        }
        return space, JointIndex(space.layout, serving.main.at(db, head), members)

    def maintain(self, db: Connection, head: Head, *, tidy: bool = False) -> None:
        """Catch up, and move to a new space or snapshot if one is due. With `tidy`, no deleted row stays."""
        serving, catalogue = self._switch(db)
        metrics.INDEX_LAG.set(max(0, head.revision - serving.main.revision))
        serving.main.maintain(db, tidy=tidy)
        self.own.maintain(db, catalogue, tidy=tidy)
        head = revisions.head(db)
        metrics.INDEX_IMAGES.set(len(serving.main.at(db, head)))
        every = [serving.main, *self._own_indexes(catalogue)]
        metrics.INDEX_BYTES.set(sum(live.at(db, head).resident_bytes for live in every))

    def faults(self, db: Connection, catalogue: Catalogue) -> Iterator[str]:
        for live in (MainIndexer(catalogue, self._jobs).live(self._snapshots), *self._own_indexes(catalogue)):
            yield from live.faults(db)

    def _own_indexes(self, catalogue: Catalogue) -> list[LiveIndex[Index]]:
        return [self.own.live(catalogue, name) for name in catalogue.space.calibrations]

    def _switch(self, db: Connection) -> tuple[_Serving, Catalogue]:
        """Open the indexes of exactly the latest catalogue's computed features."""
        with self._switching:
            # The caller's catalogue may be stale by now, and going back to a former space would cost a rebuild.
            catalogue = self._catalogue.at(db, revisions.head(db))
            current, joined_at = self._serving, _joined_at(catalogue)
            if current and current.joined_at == joined_at:
                return current, catalogue
            indexer = MainIndexer(catalogue, self._jobs)
            if current and (current.main.indexer.version, current.main.indexer.since) == (
                indexer.version,
                indexer.since,
            ):
                main = current.main
            else:
                main = indexer.live(self._snapshots)
            main.at(db, revisions.head(db))
            for name in catalogue.space.calibrations.keys() & joined_at.keys():
                self.own.calibrate(db, catalogue, name)
            self._serving = _Serving(joined_at, main)
            latest = self._catalogue.at(db, revisions.head(db))
            return self._serving, latest if _joined_at(latest) == joined_at else catalogue


def _joined_at(catalogue: Catalogue) -> dict[str, tuple[str, int]]:
    entries = [catalogue.entries[name] for name in catalogue.space.descriptors]
    return {entry.name: (entry.version, entry.revision) for entry in entries if entry.kind != "supplied"}
