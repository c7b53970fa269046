"""Something held in memory that follows the database by revision."""

import threading
from abc import ABC, abstractmethod
from typing import ClassVar, Generic, TypeVar

import numpy as np
from sqlalchemy import Column, Connection

from app.store import changed_images, revisions
from app.store.revisions import Changes, Head
from retrieval.metric import Ids

Value = TypeVar("Value")


def changes_since(db: Connection, stamp: Column[int], revision: int) -> Changes:
    return Changes(changed_images.since(db, stamp, revision), revisions.removed_since(db, revision))


def touched(changes: Changes) -> Ids:
    """The images that were changed or removed."""
    return np.concatenate([np.asarray(ids, np.int64) for ids in changes])


class Follower(ABC, Generic[Value]):
    stamp: ClassVar[Column[int]]
    """The column that says when an image last changed in a way that matters here."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._state: tuple[Value, int] | None = None

    @abstractmethod
    def start(self, db: Connection) -> tuple[Value, int]:
        """A value to catch up from, and its revision."""

    @abstractmethod
    def apply(self, db: Connection, value: Value, changes: Changes) -> Value:
        """Take in changes. Those made while catching up may come twice, which must be harmless."""

    def changes(self, db: Connection, revision: int) -> Changes:
        """What has happened since a revision."""
        return changes_since(db, self.stamp, revision)

    @property
    def revision(self) -> int:
        return self._state[1] if self._state else 0

    def at(self, db: Connection, head: Head) -> Value:
        """The value with every change up to `head`."""
        state = self._state
        if state and state[1] == head.revision:
            return state[0]
        with self._lock:
            head = revisions.head(db)
            # A follower starts again if it has slept past the tombstones, or if the database was put back
            # to an earlier time.
            if self._state and head.horizon <= self.revision <= head.revision:
                value, revision = self._state
            else:
                value, revision = self.start(db)
            if revision < head.revision:
                changes = self.changes(db, revision)
                if changes.changed or changes.removed:
                    value = self.apply(db, value, changes)
            self._state = value, head.revision
            return value
