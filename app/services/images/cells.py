"""Text in the cells of a CSV file: written so that it is never a formula, and read back as it was.

As in a spreadsheet, an apostrophe says that what follows is text. It is taken off only where it has that job,
so a title such as 'Tis the season keeps its own.
"""

import re
import unicodedata

BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "vero", "waar"), True),
    **dict.fromkeys(("false", "no", "n", "falsch", "nein", "faux", "non", "falso", "onwaar", "nee"), False),
}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:[12]\d)?\d\d"
DATE = re.compile(
    rf"""(?P<day>
            (?P<year_first> [12]\d{{3}} (?: -\d\d?-\d\d? | /\d\d?/\d\d? | \.\d\d\.\d\d ) )
          | (?P<dotted> \d\d?\.\d\d?\.[12]\d{{3}} | \d\d\.\d\d\.\d\d )
          | (?P<either_way> \d\d?/\d\d?/{_YEAR} | \d\d?-\d\d?-[12]\d{{3}} )
          | {_DAY} [ -] {_MONTH} [ -] {_YEAR}
          | {_MONTH} [ ] {_DAY} ,? [ ] [12]\d{{3}}
        )
        (?: (?: T | ,?[ ] ) (?P<time> \d\d?:\d\d (?: :\d\d (?:\.\d+)? )? ) \s? (?P<half> [ap]m )?
            (?P<zone> Z | UTC | [+-]\d\d (?: :?\d\d )? )?
        )?""",
    re.VERBOSE | re.IGNORECASE,
)
"""The shapes of a whole date. A parser alone would also take "May", "12" and "3-4-5" for dates."""
SHORTENED_CODE = re.compile(r"\d(?:[.,]\d{1,5})?E\+(?:1[1-9]|2\d)")
"""What Excel saves in place of a code of twelve digits or more, such as 4.00638E+12."""
_DIGITS_AND_MARKS = re.compile(r"−?[\d.,][\d.,．，'’\s]*(?:[eE][+-]?\d+)?")

# A spreadsheet that is set to another separator also starts a cell after a semicolon, a tab or a line end.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA_FOLLOWS = r"""(?=(?:['"]|[^\S\t\r\n])*[=+\-@＝＋－＠])"""
_BEFORE_FORMULA = re.compile(_CELL_START + _FORMULA_FOLLOWS)
_MARK_BEFORE_FORMULA = re.compile(_CELL_START + "'" + _FORMULA_FOLLOWS)
_TEXT_AS_FORMULA = re.compile(r'="([^"]*)"')


def looks_typed(text: str) -> bool:
    """Whether a column of such cells might be read as numbers, dates or booleans."""
    return bool(_DIGITS_AND_MARKS.fullmatch(text) or DATE.fullmatch(text)) or text.lower() in BOOLEANS


def write_text(text: str, *, mark_typed: bool = False) -> str:
    """The cell that `read_text` turns into this text. With `mark_typed`, "12" is written so that it stays text."""
    cell = _BEFORE_FORMULA.sub(r"\1'", text)
    if _would_be_tidied(cell):
        return f"'{cell}'"
    if _is_marked(cell) or SHORTENED_CODE.fullmatch(cell) or (mark_typed and looks_typed(cell)):
        return f"'{cell}"
    return cell


def read_text(cell: str) -> str:
    """The text of a cell whose padding is already off."""
    if "'" not in cell:
        # Shop systems write ="007" so that Excel keeps the zeros.
        as_formula = cell.startswith("=") and _TEXT_AS_FORMULA.fullmatch(cell)
        return _composed(as_formula[1] if as_formula else cell)
    if len(cell) > 1 and cell[0] == cell[-1] == "'" and _would_be_tidied(cell[1:-1]):
        cell = cell[1:-1]
    else:
        cell = _composed(cell[1:] if _is_marked(cell) else cell)
    return _MARK_BEFORE_FORMULA.sub(r"\1", cell)


def _composed(text: str) -> str:
    """A Mac may save an accent apart from its letter, which would make one word into two tags."""
    return unicodedata.normalize("NFC", text)


def _would_be_tidied(text: str) -> bool:
    """Whether reading would drop, trim or compose the text, unless it stood between apostrophes."""
    inner = text.strip("'")
    return not inner or inner != _composed(inner.strip())


def _is_marked(cell: str) -> bool:
    return cell.startswith("'") and looks_typed(cell.lstrip("'"))
