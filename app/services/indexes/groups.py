"""The groups of near-duplicates, kept up to date."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from app.services.catalogue.values import read_matrices
from app.services.indexes.follower import Follower
from app.store import revisions
from app.store.revisions import Changes, Head
from app.store.tables.images import images
from features.fingerprint import FINGERPRINT
from retrieval.duplicates.groups import Duplicates
from retrieval.metric import Floats, Ids

CHANGES_WORTH_A_REBUILD = 1000


class DuplicateGroups(Follower[Duplicates]):
    """`Duplicates` changes in place, so it is read only under the follower's lock."""

    stamp = images.c.values_revision

    def labels(self, db: Connection, head: Head, ids: Ids) -> Ids:
        with self._lock:
            return self.at(db, head).labels(ids)

    def groups(self, db: Connection, head: Head) -> list[Ids]:
        with self._lock:
            return self.at(db, head).groups()

    def members(self, db: Connection, head: Head, labels: Ids, below: int) -> Ids:
        """The ids under `below` in the groups of two or more that have these labels."""
        groups, members = self.groups(db, head), [np.empty(0, np.int64)]
        for label in labels:
            at = bisect_left(groups, label, key=lambda group: int(group[0]))
            members += [group[group < below] for group in groups[at : at + 1] if group[0] == label]
        return np.concatenate(members)

    def start(self, db: Connection) -> tuple[Duplicates, int]:
        revision = revisions.head(db).revision
        return Duplicates(*_fingerprints(db, revisions.since(db, self.stamp, 0).changed)), revision

    def apply(self, db: Connection, value: Duplicates, changes: Changes) -> Duplicates:
        if len(changes.changed) + len(changes.removed) > CHANGES_WORTH_A_REBUILD:
            return self.start(db)[0]
        for image_id, fingerprint in zip(*_fingerprints(db, changes.changed), strict=True):
            value.put(int(image_id), fingerprint)
        for image_id in changes.removed:
            value.remove(image_id)
        return value


def _fingerprints(db: Connection, ids: Sequence[int]) -> tuple[Ids, Floats]:
    prints = read_matrices(db, ids, [FINGERPRINT])[FINGERPRINT.name]
    known = ~np.isnan(prints[:, 0])
    return np.array(ids, np.int64)[known], prints[known]
