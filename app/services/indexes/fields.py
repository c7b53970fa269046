"""Tags and metadata in memory, a column at a time, for filters that apply before the cut."""

from functools import lru_cache

import numpy as np
from sqlalchemy import Connection

from app.services.filters import Filters, parse_condition
from app.services.indexes.follower import Follower
from app.store import images
from app.store.revisions import Changes, Head
from app.store.tables.images import images as table
from retrieval.filters import Column, Condition
from retrieval.metric import Mask

COLUMNS_KEPT = 64


class ColumnFollower(Follower[Column]):
    stamp = table.c.revision

    def __init__(self, field: str | None) -> None:
        """Follows one metadata field, or else the tags."""
        super().__init__()
        self._field = field

    def start(self, db: Connection) -> tuple[Column, int]:
        return Column(), 0

    def apply(self, db: Connection, value: Column, changes: Changes) -> Column:
        if self._field is None:
            values = images.column(db, table.c.tags, changes.changed)
        else:
            rows = images.column(db, table.c.metadata, changes.changed)
            values = ((image_id, metadata.get(self._field)) for image_id, metadata in rows)
        return value.updated(values, gone=[*changes.changed, *changes.removed])


class Fields:
    def __init__(self) -> None:
        self.tags = ColumnFollower(None)
        self._field = lru_cache(COLUMNS_KEPT)(ColumnFollower)

    def narrow(self, db: Connection, head: Head, allowed: Mask, filters: Filters, *, read_only: bool) -> Mask:
        tests = [(self.tags, Condition("", "=", (tag,))) for tag in filters.tag]
        for condition in map(parse_condition, filters.where):
            tests.append((self._field(condition.field), condition))
        for follower, condition in tests:
            allowed = allowed & follower.at(db, head).matches(condition, len(allowed))
        if filters.contains:
            allowed = allowed & _containing(db, filters.contains, allowed, read_only)
        return allowed


def _containing(db: Connection, phrase: str, allowed: Mask, read_only: bool) -> Mask:
    found = np.zeros_like(allowed)
    for image in images.in_order(db, np.flatnonzero(allowed).tolist()):
        texts = [image.name, *image.tags]
        if not read_only:
            texts += [image.facts.get("caption") or "", *(image.facts.get("keywords") or ())]
        found[image.id] = any(phrase.casefold() in text.casefold() for text in texts)
    return found
