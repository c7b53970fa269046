"""Table rows as lines of JSON that either database can load."""

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from itertools import islice
from typing import Any

import orjson
from sqlalchemy import Column, Connection, DateTime, LargeBinary, Table, func, insert, select, tuple_

from app.store.tables import schema
from app.store.tables.columns import TRANSIENT, Moment

BACKED_UP = [table for table in schema.sorted_tables if table.info != TRANSIENT]
"""A table comes after those that it refers to."""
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
            plain = {str(name): value for name, value in row.items()}
            yield orjson.dumps(plain, _base64, orjson.OPT_APPEND_NEWLINE)
        last_key = tuple(rows[-1][column] for column in key)
        rows = db.execute(page.where(tuple_(*key) > last_key)).mappings().all()


def load(db: Connection, table: Table, lines: Iterable[bytes], overrides: Mapping[str, Any]) -> Iterator[int]:
    """Insert dumped rows, yielding how many each step took. `overrides` replace the columns that they name."""
    readers = {column.name: reader for column in table.columns if (reader := _reader(column))}
    fixed = {name: value for name, value in overrides.items() if name in table.columns}

    def parse(line: bytes) -> dict[str, Any]:
        row: dict[str, Any] = orjson.loads(line)
        decoded = {name: read(row[name]) for name, read in readers.items() if row[name] is not None}
        return row | decoded | fixed

    parsed = map(parse, lines)
    while rows := list(islice(parsed, BATCH)):
        db.execute(insert(table), rows)
        yield len(rows)


def _reader(column: Column[Any]) -> Callable[[str], Any] | None:
    """How to read back a column that JSON holds as text."""
    if isinstance(column.type, LargeBinary):
        return base64.b64decode
    if isinstance(column.type, Moment | DateTime):
        return datetime.fromisoformat
    return None


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
