"""The fingerprints of all leaders, which only a process that proves has to hold."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from app.services.indexes.follower import Follower
from app.services.indexes.groups.pictures import fingerprints
from app.store import copies, revisions
from app.store.database import batches
from app.store.revisions import Changes
from features.fingerprint import TURNS, unpack
from retrieval.duplicates.proposals import Proposals


class Leaders(Follower[Proposals]):
    """The value changes in place, so it is used only under the lock that proving holds."""

    written = 0
    """The revision of this process's last proofs. It has changed the value to match them as it went."""

    def start(self, db: Connection) -> tuple[Proposals, int]:
        revision, proposals = revisions.head(db).revision, Proposals(TURNS)
        self.written = 0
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


def _add(db: Connection, proposals: Proposals, ids: Sequence[int]) -> None:
    for batch in batches(ids, 10_000):
        found = fingerprints(db, batch)
        _, spectra = unpack(list(found.values()))
        proposals.add(np.array(list(found), np.int64), spectra)
