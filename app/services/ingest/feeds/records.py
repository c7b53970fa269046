"""Finding the header of a CSV or TSV file, and splitting the lines below it into cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from app.errors import Invalid
from app.services.images.row_format import FILE, KEY
from app.services.ingest.feeds.rows import shown

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
"""How many lines of titles and export details may stand above the header."""
SNIFFED_LINES = 10
_NAMES_KEY_OR_FILE = re.compile(rf"\b({KEY}|{FILE})\b", re.IGNORECASE)


class Record(NamedTuple):
    line: int
    """Where it starts, counted from 1. A cell in quotes may run over several lines."""
    last_line: int
    cells: list[str] | None
    """Without their padding. None if the quotes cannot be made out."""


class Header(NamedTuple):
    last_line: int
    separator: str
    cells: list[str]


def find_header(lines: Sequence[str]) -> Header:
    """The first row that has both `key` and `file`. This passes over titles, and Excel's `sep=` line."""
    for start, line in enumerate(lines[:HEADER_WITHIN]):
        if not _NAMES_KEY_OR_FILE.search(line):
            continue
        for separator in _separators(lines[start : start + SNIFFED_LINES]):
            _, last_line, cells = next(records(lines, start, separator))
            if cells and {KEY, FILE} <= {cell.lower() for cell in cells}:
                return Header(last_line, separator, cells)
    first = next(line.strip() for line in lines if line.strip())
    raise Invalid(
        f"No header with the columns `{KEY}` and `{FILE}` was found. The file begins {shown(first)}. "
        "Give those names to the column that identifies each picture, and to the one with its path."
    )


def records(lines: Sequence[str], start: int, separator: str) -> Iterator[Record]:
    """The records after the first `start` lines. Reading goes on at the line after a broken one."""
    while start < len(lines):
        remaining = (lines[at] for at in range(start, len(lines)))
        reader = csv.reader(remaining, delimiter=separator, skipinitialspace=True, strict=True)
        done = start
        try:
            for cells in reader:
                yield Record(done + 1, start + reader.line_num, [cell.strip() for cell in cells])
                done = start + reader.line_num
            return
        except csv.Error:
            yield Record(done + 1, done + 1, None)
            start = done + 1


def _separators(sample: Sequence[str]) -> list[str]:
    """Those that the header has, likeliest first. So the commas of tags and prices below it cannot mislead."""
    possible = [separator for separator in SEPARATORS if separator in sample[0]]
    if len(possible) < 2:
        return possible
    import clevercsv  # It is slow to load, and most headers leave no doubt.

    dialect = clevercsv.Sniffer().sniff("".join(line[:2000] for line in sample), possible)
    return sorted(possible, key=lambda separator: not dialect or separator != dialect.delimiter)
