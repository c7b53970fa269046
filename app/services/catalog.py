"""Tags and metadata in memory, a column at a time, for filters that apply before the cut."""

from functools import lru_cache

from sqlalchemy import Connection

from app.services.follower import Follower
from app.services.options import Filters, parse_condition
from app.store import images, tables
from app.store.revisions import Changes, Head
from retrieval.filters import Column, Condition
from retrieval.metric import Mask

COLUMNS_KEPT = 64


class ColumnFollower(Follower[Column]):
    stamp = tables.images.c.revision

    def __init__(self, field: str | None) -> None:
        """Follows one metadata field, or else the tags."""
        super().__init__()
        self._field = field

    def start(self, db: Connection) -> tuple[Column, int]:
        return Column(), 0

    def apply(self, db: Connection, value: Column, changes: Changes) -> Column:
        if self._field is None:
            values = images.column(db, tables.images.c.tags, changes.changed)
        else:
            rows = images.column(db, tables.images.c.metadata, changes.changed)
            values = ((image_id, metadata.get(self._field)) for image_id, metadata in rows)
        return value.updated(values, gone=[*changes.changed, *changes.removed])


class Catalog:
    def __init__(self) -> None:
        self.tags = ColumnFollower(None)
        self._field = lru_cache(COLUMNS_KEPT)(ColumnFollower)

    def narrow(self, db: Connection, head: Head, allowed: Mask, filters: Filters) -> Mask:
        tests = [(self.tags, Condition("", "=", (tag,))) for tag in filters.tag]
        tests += [
            (self._field(condition.field), condition) for condition in map(parse_condition, filters.where)
        ]
        for follower, condition in tests:
            allowed = allowed & follower.at(db, head).matches(condition, len(allowed))
        return allowed
