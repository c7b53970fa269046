"""The members of all groups in memory, so that listing and collapsing read no rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from app.services.indexes.follower import Follower
from app.store import copies, revisions
from app.store.revisions import Changes
from app.store.tables.images import images
from retrieval.duplicates.keeper import Merits, keeper, quality
from retrieval.metric import Ids, Mask

MEMBER = np.dtype(
    [
        ("id", np.int64),
        ("leader", np.int64),
        ("digest", "S32"),
        ("size", np.int64),
        ("in_place", bool),
        ("present", bool),
        ("pixels", np.float32),
        ("quality", np.float32),
        ("file_pixels", np.float32),
    ]
)


class Group(NamedTuple):
    ids: Ids
    """In ascending order."""
    keep: int
    identical: bool
    spare_bytes: int


class GroupPage(NamedTuple):
    groups: list[Group]
    total: int
    next_cursor: int | None


@dataclass(frozen=True)
class Members:
    """It never changes. A leader stays here when its last member has gone."""

    rows: NDArray[Any]
    """Of the type MEMBER, in order of id."""

    def labels(self, ids: Ids) -> Ids:
        """For each image the id of its leader, which is its own if it stands alone."""
        if not len(self.rows):
            return ids
        places = np.searchsorted(self._ids, ids).clip(max=len(self.rows) - 1)
        return np.where(self._ids[places] == ids, self._leaders[places], ids)

    def with_labels(self, labels: Ids, below: int) -> Ids:
        return self._ids[np.isin(self._leaders, labels) & (self._ids < below)]

    def page(self, allowed: Mask, after: int = 0, limit: int | None = None) -> GroupPage:
        """The groups of two or more allowed images, in order of their smallest ids, of which `after` is one."""
        places = self._by_leader[self._ids[self._by_leader] < len(allowed)]
        places = places[allowed[self._ids[places]]]
        starts = np.flatnonzero(np.diff(self._leaders[places], prepend=0))
        spans = np.column_stack([starts, np.append(starts, len(places))[1:]])
        spans = spans[spans[:, 1] - spans[:, 0] > 1]
        firsts = self._ids[places[spans[:, 0]]]
        rest = spans[np.argsort(firsts)][(firsts <= after).sum() :]
        listed = [_group(self.rows[places[start:stop]]) for start, stop in rest[:limit]]
        return GroupPage(listed, len(spans), int(listed[-1].ids[0]) if len(rest) > len(listed) else None)

    @cached_property
    def _ids(self) -> Ids:
        return np.ascontiguousarray(self.rows["id"])

    @cached_property
    def _leaders(self) -> Ids:
        return np.ascontiguousarray(self.rows["leader"])

    @cached_property
    def _by_leader(self) -> Ids:
        return np.argsort(self._leaders, kind="stable")


class LiveMembers(Follower[Members]):
    stamp = images.c.revision

    def start(self, db: Connection) -> tuple[Members, int]:
        revision = revisions.head(db).revision
        return self.apply(db, Members(np.empty(0, MEMBER)), Changes(copies.followers(db), [])), revision

    def changes(self, db: Connection, revision: int) -> Changes:
        """An image's own changes matter, as when it goes missing, and so do those of its group."""
        changed, removed = super().changes(db, revision)
        return Changes(sorted({*changed, *copies.changed_since(db, revision)}), removed)

    def apply(self, db: Connection, value: Members, changes: Changes) -> Members:
        stale = np.isin(value.rows["id"], [*changes.changed, *changes.removed])
        fresh = _read(db, changes.changed)
        followers = fresh[fresh["id"] != fresh["leader"]]
        if not stale.any() and not len(followers):
            return value
        rows = np.concatenate([value.rows[~stale], followers])
        leaders = _read(db, np.setdiff1d(rows["leader"], rows["id"]).tolist())
        rows = np.concatenate([rows, leaders])
        return Members(rows[np.argsort(rows["id"], kind="stable")])


def _read(db: Connection, ids: Sequence[int]) -> NDArray[Any]:
    rows = []
    for id, leader, sha256, size, pixels, _, width, height, media_type, in_place, missing in copies.members(
        db, ids
    ):
        merits = not missing, pixels, quality(size, width * height, media_type), width * height
        rows.append((id, leader, bytes.fromhex(sha256), size, in_place, *merits))
    return np.array(rows, MEMBER)


def _group(rows: NDArray[Any]) -> Group:
    kept = rows[keeper(Merits(*(rows[merit] for merit in Merits._fields)))]
    spares = rows[(rows["id"] != kept["id"]) & rows["present"]]
    # The store holds each file once, however many images use it. Every in-place original is a file of its own.
    stored = spares[~spares["in_place"] & ((spares["digest"] != kept["digest"]) | kept["in_place"])]
    _, distinct = np.unique(stored["digest"], return_index=True)
    spare_bytes = spares["size"][spares["in_place"]].sum() + stored["size"][distinct].sum()
    return Group(
        rows["id"], int(kept["id"]), bool((rows["digest"] == kept["digest"]).all()), int(spare_bytes)
    )
