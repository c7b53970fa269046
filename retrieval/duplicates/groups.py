"""Groups of near-identical images, kept up to date as images come and go."""

import numpy as np

from retrieval.duplicates.leaders import WIDTH, Codes, Slots, empty_store, encode, release, settle
from retrieval.metric import Floats, Ids


class Duplicates:
    """The groups depend only on the ids and fingerprints held, never on the order of changes.

    Changes are noted at once and worked through at the next reading. Not safe for concurrent calls.
    """

    _ids: Ids
    """In ascending order."""
    _slots: Slots
    """Where each of `_ids` lies in the store."""
    _next_slot: int
    _settled: int
    """How many of the first `_ids` have their right leader."""
    _groups: list[Ids] | None

    def __init__(self, ids: Ids, prints: Floats) -> None:
        order = np.argsort(ids, kind="stable")
        self._fill(ids[order], encode(prints.reshape(len(ids), WIDTH))[order])
        self._settle()

    def put(self, id: int, print: Floats) -> None:
        """Add an image, or give a known one a new fingerprint."""
        self.remove(id)
        if self._next_slot == len(self._store.ids):
            self._fill(self._ids, self._store.codes[self._slots])
        slot, self._next_slot = self._next_slot, self._next_slot + 1
        self._store.ids[slot], self._store.codes[slot] = id, encode(print)
        at = int(np.searchsorted(self._ids, id))
        self._ids, self._slots = np.insert(self._ids, at, id), np.insert(self._slots, at, slot)
        self._changed(at)

    def remove(self, id: int) -> None:
        """Forget an image, if it is known."""
        at = int(np.searchsorted(self._ids, id))
        if at < len(self._ids) and self._ids[at] == id:
            release(self._store, self._slots[at])
            self._ids, self._slots = np.delete(self._ids, at), np.delete(self._slots, at)
            self._changed(at)

    def labels(self, ids: Ids) -> Ids:
        """For each id, the smallest id of its group: itself if it is alone or unknown."""
        if not len(self._ids):
            return ids.copy()
        self._settle()
        at = np.searchsorted(self._ids, ids).clip(max=len(self._ids) - 1)
        return np.where(self._ids[at] == ids, self._store.ids[self._store.leaders[self._slots[at]]], ids)

    def groups(self) -> list[Ids]:
        """The groups of two or more, each in order of id, ordered by their smallest ids."""
        if self._groups is None:
            self._settle()
            leaders = self._store.leaders[self._slots]
            grouped = np.bincount(leaders)[leaders] > 1
            labels = self._store.ids[leaders[grouped]]
            order = np.argsort(labels, kind="stable")
            members = self._ids[grouped][order]
            self._groups = np.split(members, np.flatnonzero(members == labels[order]))[1:]
        return self._groups

    def _fill(self, ids: Ids, codes: Codes) -> None:
        """Start afresh from images in order of id, with room for half as many again."""
        self._store = empty_store(len(ids) * 3 // 2 + 1024)
        self._ids = ids
        self._next_slot = len(ids) + 1
        self._slots = np.arange(1, self._next_slot, dtype=np.int32)
        self._store.ids[self._slots], self._store.codes[self._slots] = ids, codes
        self._settled = 0
        self._groups = None

    def _changed(self, position: int) -> None:
        self._settled = min(self._settled, position)
        self._groups = None

    def _settle(self) -> None:
        settle(self._store, self._slots[self._settled :])
        self._settled = len(self._slots)
