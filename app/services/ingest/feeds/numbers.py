"""Numbers as spreadsheets write them, with either decimal mark."""

import re
from collections.abc import Collection

from app.services.ingest.feeds.rows import DecimalMark

_PLAIN_FORMS = str.maketrans("０１２３４５６７８９．，−’\u00a0\u202f\u2009", "0123456789.,-'   ")
_THOUSANDS_MARKS: dict[DecimalMark, str] = {".": ", '", ",": ". '"}


def _pattern(mark: DecimalMark) -> re.Pattern[str]:
    """Digits with a leading zero, or more than a float holds exactly, are a code. So is +4930123456."""
    fraction = rf"[{mark}][0-9]{{1,20}}"
    whole = rf"0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}(?:[{_THOUSANDS_MARKS[mark]}][0-9]{{3}}){{1,4}}"
    scientific = rf"[0-9](?:{fraction}[eE][+-]?|[eE][+-])[012]?[0-9]{{1,2}}"
    return re.compile(rf"(?:-|\+(?![0-9 ]{{7}}))?(?:(?:{whole})(?:{fraction})?|{fraction}|{scientific})")


_NUMBER = {mark: _pattern(mark) for mark in _THOUSANDS_MARKS}


def is_number(cell: str, mark: DecimalMark) -> bool:
    return bool(_NUMBER[mark].fullmatch(_plain(cell)))


def marks_that_fit(cells: Collection[str]) -> set[DecimalMark]:
    """The decimal marks under which all the cells are numbers."""
    return {mark for mark, number in _NUMBER.items() if all(map(number.fullmatch, map(_plain, cells)))}


def has_mark(cell: str, mark: DecimalMark) -> bool:
    return mark in _plain(cell)


def read_number(cell: str, mark: DecimalMark) -> int | float:
    """A spreadsheet writes 12 as 12.00 or 1.2E+01 at will, so a whole number is always an integer."""
    digits = _plain(cell)
    if digits.isdecimal():
        return int(digits)
    for thousands_mark in _THOUSANDS_MARKS[mark]:
        digits = digits.replace(thousands_mark, "")
    number = float(digits.replace(mark, "."))
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _plain(cell: str) -> str:
    return cell if cell.isascii() else cell.translate(_PLAIN_FORMS)
