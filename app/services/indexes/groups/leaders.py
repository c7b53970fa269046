"""The fingerprints of all leaders, which only a process that proves has to hold."""

import logging
import time
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from app.errors import Problem
from app.services.indexes.follower import Follower
from app.services.indexes.groups.pictures import fingerprints
from app.services.indexes.live import SECONDS_AFTER_A_FAILURE
from app.services.indexes.snapshots import Snapshots
from app.store import copies, revisions
from app.store.database import batches, highest_image_id
from app.store.revisions import Changes
from features.fingerprint import FINGERPRINT, TURNS, unpack
from retrieval.duplicates.proposals import Proposals
from retrieval.scan.snapshot import DamagedSnapshot

log = logging.getLogger(__name__)
TABLES_VERSION = 1
"""Raise it when the layout of the hash tables, or their planes, change."""
VERSION = f"{FINGERPRINT.version}-{TABLES_VERSION}"
FEW_ROWS = 2048
"""So many are read from the database about as fast as a snapshot is."""


class Leaders(Follower[Proposals]):
    """The value changes in place, so it is used only under the lock that proving holds."""

    written = 0
    """The revision of this process's last proofs. It has changed the value to match them as it went."""

    def __init__(self, snapshots: Snapshots) -> None:
        super().__init__()
        self._snapshots = snapshots

    def start(self, db: Connection) -> tuple[Proposals, int]:
        self.written = 0
        for revision, path in self._snapshots.trusted(db, VERSION, since=0):
            try:
                return Proposals.read(TURNS, path), revision
            except DamagedSnapshot as error:
                log.warning("Reading the fingerprints again, since their snapshot %s.", error)
                self._snapshots.clear()
        revision, proposals = revisions.head(db).revision, Proposals(TURNS)
        _add(db, proposals, copies.leaders(db))
        return proposals, revision

    def changes(self, db: Connection, revision: int) -> Changes:
        return Changes(
            copies.changed_since(db, max(revision, self.written)), revisions.removed_since(db, revision)
        )

    def apply(self, db: Connection, value: Proposals, changes: Changes) -> Proposals:
        value.remove(np.array([*changes.changed, *changes.removed], np.int64))
        _add(db, value, copies.leaders(db, among=changes.changed))
        return value


class LeadersOnDisk:
    """Keeps the snapshot recent, so that no process's first proof has to read every fingerprint."""

    def __init__(self, snapshots: Snapshots) -> None:
        self._snapshots = snapshots
        self._next_attempt = 0.0

    def maintain(self, db: Connection, *, tidy: bool) -> None:
        """With `tidy`, no deleted image stays in it."""
        if time.monotonic() < self._next_attempt or not self._is_due(db, tidy):
            return
        with self._snapshots.lock.held(patient=False) as may_write:
            if not may_write or not self._is_due(db, tidy):
                return
            leaders = Leaders(self._snapshots)  # Those of the prover may be ahead of the database.
            proposals = leaders.at(db, revisions.head(db))
            try:
                self._snapshots.publish(VERSION, leaders.revision, proposals.write)
            except Problem as problem:
                log.warning("The fingerprints have no new snapshot for now. %s", problem)
                self._next_attempt = time.monotonic() + SECONDS_AFTER_A_FAILURE

    def _is_due(self, db: Connection, tidy: bool) -> bool:
        size = highest_image_id(db)
        if size <= FEW_ROWS:
            return False
        saved = self._snapshots.trusted(db, VERSION, since=0)
        if not saved:
            return True
        revision, _ = saved[0]
        if tidy and revisions.removed_since(db, revision):
            return True
        return copies.count_changed_since(db, revision) > max(FEW_ROWS, size // 32)


def _add(db: Connection, proposals: Proposals, ids: Sequence[int]) -> None:
    for batch in batches(ids, 10_000):
        found = fingerprints(db, batch)
        _, spectra = unpack(list(found.values()))
        proposals.add(np.array(list(found), np.int64), spectra)
