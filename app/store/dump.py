"""Table rows as lines of JSON that either database can load."""

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from itertools import islice
from typing import Any

import orjson
from sqlalchemy import Connection, LargeBinary, Table, func, insert, select, tuple_

from app.store import tables

LASTING = (
    tables.images,
    tables.feature_values,
    tables.failures,
    tables.thumbnails,
    tables.sources,
    tables.sessions,
    tables.rounds,
    tables.classifiers,
)
"""Parents first. The other tables only coordinate running processes."""
BATCH = 1000


def count(db: Connection, table: Table) -> int:
    return db.execute(select(func.count()).select_from(table)).scalar_one()


def dump(db: Connection, table: Table) -> Iterator[bytes]:
    """Reads in pages by primary key, so `db` must be frozen."""
    key = list(table.primary_key)
    page = select(table).order_by(*key).limit(BATCH)
    rows = db.execute(page).mappings().all()
    while rows:
        for row in rows:
            yield orjson.dumps(
                {str(name): value for name, value in row.items()}, _base64, orjson.OPT_APPEND_NEWLINE
            )
        rows = (
            db.execute(page.where(tuple_(*key) > tuple(rows[-1][column] for column in key))).mappings().all()
        )


def load(db: Connection, table: Table, lines: Iterable[bytes], overrides: Mapping[str, Any]) -> Iterator[int]:
    """Insert dumped rows, yielding how many each step took."""
    readers: dict[type, Callable[[str], Any]] = {
        LargeBinary: base64.b64decode,
        tables.Moment: datetime.fromisoformat,
    }
    encoded = {
        column.name: readers[type(column.type)] for column in table.columns if type(column.type) in readers
    }
    fixed = {name: value for name, value in overrides.items() if name in table.columns}
    parsed = map(orjson.loads, lines)
    while rows := list(islice(parsed, BATCH)):
        db.execute(
            insert(table),
            [row | {name: read(row[name]) for name, read in encoded.items()} | fixed for row in rows],
        )
        yield len(rows)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
