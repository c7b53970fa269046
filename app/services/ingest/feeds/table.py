"""Reading CSV and TSV."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from app.errors import Invalid
from app.services.images.cells import SHORTENED_CODE, read_text
from app.services.images.row_format import FILE, KEY, NAME, TAGS, split_tags
from app.services.ingest.feeds.columns import type_columns
from app.services.ingest.feeds.records import Header, find_header, records
from app.services.ingest.feeds.rows import Column, Feed, Notation, Row, columns_from, shown


def read_table(lines: Sequence[str], notation: Notation) -> Feed:
    feed = Feed(is_table=True)
    header = find_header(lines)
    columns = _columns(header)
    text_fields = _named_fields(columns, notation.text_columns)
    # Only rows that will be used have a say in a column's type, so a row of units or totals has none.
    sound = list(_sound_rows(feed, lines, header, columns, text_fields))
    line_numbers = [row.line for row, _ in sound]
    cells_by_field = {}
    for at, column in enumerate(columns):
        if column.is_field:
            cells_by_field[column.name] = [cells[at] for _, cells in sound]
        elif not column.name and any(cells[at] for _, cells in sound):
            feed.notes.append(f"Column {at + 1} has no name, and was left out.")
    feed.rows = [row for row, _ in sound]
    typed = type_columns(cells_by_field, line_numbers, notation, text_fields, header.separator)
    for name, (kind, values, note) in typed.items():
        for row, cell in zip(feed.rows, cells_by_field[name], strict=True):
            if cell:
                row.fields[name] = values[cell]
        feed.kinds[name] = kind
        if note:
            feed.notes.append(note)
    return feed


def _columns(header: Header) -> list[Column]:
    headings = [read_text(cell) for cell in header.cells]
    while not headings[-1]:
        headings.pop()
    columns = columns_from(headings)
    for column, count in Counter(columns).items():
        if column.name and count > 1:
            raise Invalid(f"The header has the column `{column.name}` {count} times. Rename all but one.")
    return columns


def _named_fields(columns: Sequence[Column], names: Sequence[str]) -> set[str]:
    known = {column.name.lower() for column in columns}
    for name in names:
        if name.lower() not in known:
            raise Invalid(f"--text names `{name}`, and the feed has no such column. Check its header.")
    wanted = {name.lower() for name in names}
    return {column.name for column in columns if column.name.lower() in wanted}


def _sound_rows(
    feed: Feed, lines: Sequence[str], header: Header, columns: Sequence[Column], text_fields: set[str]
) -> Iterator[tuple[Row, list[str]]]:
    """Each row, as yet without fields, and a cell for each column. The other rows are refused."""
    places = {column.name: at for at, column in enumerate(columns) if not column.is_field}
    key_at, file_at, name_at, tags_at = places[KEY], places[FILE], places.get(NAME), places.get(TAGS)
    tags_in = cache(lambda cell: split_tags(read_text(cell)))
    width = len(columns)
    for line, last_line, cells in records(lines, header.last_line, header.separator):
        if cells is None:
            feed.refuse(line, None, 'Its quotes do not pair up. Inside a quoted cell, write " as "".')
            continue
        if not any(cells) or cells == header.cells:  # Files that were joined repeat the header.
            continue
        if len(cells) < width or any(cells[width:]):
            feed.misshapen_lines.add(line)
        if len(cells) < width and not lines[last_line - 1].endswith(("\n", "\r")):
            feed.refuse(line, None, "The file ends in the middle of this row. Check that it is whole.")
            continue
        cells += [""] * (width - len(cells))  # Excel may leave out the empty cells at the end of a row.
        key, file = read_text(cells[key_at]), _path_in(cells[file_at])
        name = None if name_at is None else read_text(cells[name_at]) or None
        if any(cells[width:]):
            reason = f"It has more cells than the header's {width}. Quote a cell that holds the separator."
            feed.refuse(line, key if key and key_at == 0 else None, reason)
        elif shortened := _shortened_code(columns, cells, text_fields):
            column, cell = shortened
            reason = (
                f"`{column.name}` is {shown(cell)}, a long code whose digits a spreadsheet has dropped. "
                "Format the column as text, and enter the code again."
            )
            feed.refuse(line, key if key and column != columns[key_at] else None, reason)
        elif feed.admits(line, key, file, name):
            yield Row(line, key, file, name, [] if tags_at is None else tags_in(cells[tags_at]), {}), cells


def _path_in(cell: str) -> str:
    """A path keeps its accents as they are written, since a file system may tell the two forms apart."""
    return read_text(cell) if cell.startswith("=") or "'" in cell else cell


def _shortened_code(
    columns: Sequence[Column], cells: list[str], text_fields: set[str]
) -> tuple[Column, str] | None:
    if "E+" in "".join(cells):
        for column, cell in zip(columns, cells, strict=False):
            if SHORTENED_CODE.fullmatch(cell) and column.name not in text_fields:
                return column, cell
    return None
