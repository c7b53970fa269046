"""Typing a table's columns. One is a number, a date or a boolean if all its filled cells are.

A cell such as 1.234 or 01/02/2024 has two meanings. The other cells of its column choose between them, or else
the other columns do, or else the user must.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from app.errors import Invalid
from app.services.images.cells import BOOLEANS, read_text
from app.services.ingest.feeds import dates, numbers
from app.services.ingest.feeds.near_misses import why_number, why_text
from app.services.ingest.feeds.rows import DateOrder, DecimalMark, FirstLines, Notation, shown


class Typed(NamedTuple):
    kind: str
    values: Mapping[str, Any]
    """What each filled cell means."""
    note: str | None = None


def type_columns(
    cells_by_field: Mapping[str, Sequence[str]],
    lines: Sequence[int],
    notation: Notation,
    text_fields: Collection[str],
    separator: str,
) -> dict[str, Typed]:
    columns = {name: _first_lines(cells, lines) for name, cells in cells_by_field.items()}
    filled = {name: cells for name, cells in columns.items() if cells and name not in text_fields}
    typed = _number_columns(filled, notation.decimal, separator == ",") | _date_columns(
        filled, notation.dates
    )
    for name, cells in filled.items():
        if all(cell.lower() in BOOLEANS for cell in cells):
            typed[name] = Typed("boolean", {cell: BOOLEANS[cell.lower()] for cell in cells})
    for name in columns.keys() - typed.keys():
        note = why_text(name, filled[name]) if name in filled else None
        typed[name] = Typed("text", {cell: read_text(cell) for cell in columns[name]}, note)
    return {name: typed[name] for name in columns}


def _first_lines(cells: Sequence[str], lines: Sequence[int]) -> FirstLines:
    first_lines: dict[str, int] = {}
    for cell, line in zip(cells, lines, strict=True):
        if cell not in first_lines:
            first_lines[cell] = line
    first_lines.pop("", None)
    return first_lines


def _number_columns(
    columns: Mapping[str, FirstLines], given: DecimalMark | None, comma_separated: bool
) -> dict[str, Typed]:
    fitting = {name: numbers.marks_that_fit(cells) for name, cells in columns.items()}
    seen: set[DecimalMark] = set()
    for name, marks in fitting.items():
        if len(marks) == 1:
            seen |= {mark for mark in marks if any(numbers.has_mark(cell, mark) for cell in columns[name])}
    if not given and comma_separated and "." in seen:
        given = "."  # In such a file, "38,40" is a list of sizes.

    typed = {}
    for name, cells in columns.items():
        marks = fitting[name] & {given} if given else fitting[name]
        if len(marks) == 2:
            marks = {_settle_mark(name, cells, seen, comma_separated)}
        elif comma_separated and marks == {","} and not given and not seen:
            continue  # Points alone, as in 192.168.100.200, do not make it a file with decimal commas.
        for mark in marks:
            values = {cell: numbers.read_number(cell, mark) for cell in cells}
            typed[name] = Typed("number", values, why_number(name, cells, values))
    return typed


def _settle_mark(name: str, cells: FirstLines, seen: set[DecimalMark], comma_separated: bool) -> DecimalMark:
    """The decimal mark of a column whose cells are numbers under both."""
    marked = [cell for cell in cells if not cell.isdecimal()]
    with_comma = next((cell for cell in marked if numbers.has_mark(cell, ",")), None)
    doubtful = with_comma or next((cell for cell in marked if numbers.has_mark(cell, ".")), None)
    if doubtful is None or (comma_separated and not seen and not with_comma):
        return "."
    if len(seen) == 1 and not comma_separated:
        return next(iter(seen))
    raise Invalid(
        f"Line {cells[doubtful]}: `{name}` is {shown(doubtful)}, which may be {numbers.read_number(doubtful, '.')} "
        f"or {numbers.read_number(doubtful, ',')}. Give --decimal . for the first or --decimal , for the second. "
        f"If it is a code, give --text {shown(name)}."
    )


def _date_columns(columns: Mapping[str, FirstLines], given: DateOrder | None) -> dict[str, Typed]:
    readings = {name: dates.readings(cells) for name, cells in columns.items()}
    seen = {order for possible in readings.values() if len(possible) == 1 for order in possible}
    typed = {}
    for name, possible in readings.items():
        orders = possible.keys() & {given} if given else set(possible)
        if len(orders) == 2 and possible["dmy"] != possible["mdy"]:
            if len(seen) != 1:
                raise _doubtful_date(name, columns[name], possible["dmy"], possible["mdy"])
            orders = seen
        if orders:
            typed[name] = Typed("date", possible[min(orders)])
    return typed


def _doubtful_date(name: str, cells: FirstLines, dmy: Mapping[str, str], mdy: Mapping[str, str]) -> Invalid:
    cell = next(cell for cell in cells if dmy[cell] != mdy[cell])
    return Invalid(
        f"Line {cells[cell]}: `{name}` is {shown(cell)}, which may be {dmy[cell]} or {mdy[cell]}. "
        "Give --dates dmy for the first or --dates mdy for the second. "
        f"If it is no date, give --text {shown(name)}."
    )
