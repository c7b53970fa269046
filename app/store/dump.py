"""A table's rows in pages that either database can load. Work is done by the column, since rows are many."""

import base64
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

import orjson
from sqlalchemy import Column, Connection, DateTime, LargeBinary, Table, func, select, tuple_

from app.store.backend import database_problem
from app.store.tables import schema
from app.store.tables.columns import TRANSIENT, Moment

BACKED_UP = [table for table in schema.sorted_tables if table.info != TRANSIENT]
"""A table comes after those that it refers to."""
PAGE_ROWS = 1000

Page = dict[str, Sequence[Any]]
"""Some rows, as the values of each column by its name."""


def count(db: Connection, table: Table) -> int:
    return db.execute(select(func.count()).select_from(table)).scalar_one()


def rows_in(page: Page) -> int:
    return len(next(iter(page.values())))


def pages(db: Connection, table: Table) -> Iterator[Page]:
    """Reads by primary key, so `db` must be frozen."""
    key = list(table.primary_key)
    names = [str(column.name) for column in table.columns]
    first_page = select(table).order_by(*key).limit(PAGE_ROWS)
    rows = db.execute(first_page).all()
    while rows:
        page: Page = dict(zip(names, zip(*rows, strict=True), strict=True))
        yield page
        last_key = tuple(page[column.name][-1] for column in key)
        rows = db.execute(first_page.where(tuple_(*key) > last_key)).all()


def load(db: Connection, table: Table, page: Page, overrides: Mapping[str, Any]) -> None:
    """Insert the rows. `overrides` replace the columns that they name."""
    page = page | {name: [value] * rows_in(page) for name, value in overrides.items() if name in page}
    rows = zip(*(_for_the_driver(db, table.c[name], values) for name, values in page.items()), strict=True)
    quoted = db.dialect.identifier_preparer.quote
    target = f"{quoted(table.name)} ({', '.join(map(quoted, page))})"
    if db.dialect.name == "sqlite":
        db.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * len(page))})", list(rows))
        return
    try:
        with db.connection.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:  # type: ignore[attr-defined]
            for row in rows:
                copy.write_row(row)
    except db.dialect.loaded_dbapi.Error as error:
        raise database_problem(error) from error


def encode(table: Table, page: Page) -> tuple[bytes, bytes]:
    """The page as JSON, in which each binary value stands as its length, and those values end to end."""
    listed = dict(page)
    binary: list[bytes] = []
    for name, values in page.items():
        if _is_binary(table.c[name]):
            listed[name] = [None if value is None else len(value) for value in values]
            binary += filter(None, values)
    return orjson.dumps(listed), b"".join(binary)


def decode(table: Table, listed: bytes, binary: bytes) -> Page:
    """The inverse of `encode`."""
    page: Page = orjson.loads(listed)
    read = io.BytesIO(binary).read
    for name, values in page.items():
        if _is_binary(table.c[name]):
            page[name] = [None if length is None else read(length) for length in values]
    return _with_moments(table, page)


def pages_from_lines(table: Table, lines: Iterable[bytes]) -> Iterator[Page]:
    """Format 0001 has a line of JSON for each row, with binary values in base64."""
    parsed = map(orjson.loads, lines)
    while rows := list(islice(parsed, PAGE_ROWS)):
        page: Page = {name: [row[name] for row in rows] for name in rows[0]}
        for name, values in page.items():
            if _is_binary(table.c[name]):
                page[name] = [None if value is None else base64.b64decode(value) for value in values]
        yield _with_moments(table, page)


def _is_binary(column: Column[Any]) -> bool:
    return isinstance(column.type, LargeBinary)


def _with_moments(table: Table, page: Page) -> Page:
    return page | {
        name: [value and datetime.fromisoformat(value) for value in values]
        for name, values in page.items()
        if isinstance(table.c[name].type, Moment | DateTime)
    }


def _for_the_driver(db: Connection, column: Column[Any], values: Sequence[Any]) -> Iterable[Any]:
    convert = column.type.dialect_impl(db.dialect).bind_processor(db.dialect)
    return map(convert, values) if convert and not _is_binary(column) else values
