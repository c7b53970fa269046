"""A feed as it was read, whatever its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from app import limits
from app.services.images.row_format import FIELD_PREFIX, FILE, KEY, OWN_COLUMNS

DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]
FirstLines = Mapping[str, int]
"""The distinct filled cells of a column, each with the first line that has it."""


class Notation(NamedTuple):
    """What the user says of how a feed is written, where the file itself leaves that open."""

    encoding: str = "utf-8"
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    text_columns: Sequence[str] = ()


class Row(NamedTuple):
    line: int
    key: str
    file: str
    name: str | None
    tags: list[str]
    fields: dict[str, Any]


class Refusal(NamedTuple):
    line: int
    key: str | None
    """None if the row's key cannot be read."""
    reason: str


@dataclass
class Feed:
    is_table: bool
    """Whether its values come from cells, which cannot hold every kind of value."""
    rows: list[Row] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    misshapen_lines: set[int] = field(default_factory=set)
    """Rows with more or fewer cells than the header, in which any cell may be in the wrong column."""
    kinds: dict[str, str] = field(default_factory=dict)
    """What each column of a table was read as."""
    notes: list[str] = field(default_factory=list)

    def refuse(self, line: int, key: str | None, reason: str) -> None:
        self.refusals.append(Refusal(line, key, reason))

    def admits(self, line: int, key: str, file: str, name: str | None) -> bool:
        """Refuse a row that lacks a key or a file. An exported row has a name, and may do without a file."""
        if not key.strip():
            self.refuse(line, None, "It has no key. Fill that in, or delete the row.")
        elif len(key) > limits.KEY_LENGTH or "\0" in key:
            self.refuse(
                line, None, f"A key holds at most {limits.KEY_LENGTH} characters, and no NUL. Mend it."
            )
        elif not file and not name:
            self.refuse(line, key, "It names no file. Fill that in, or delete the row.")
        else:
            return True
        return False


class Column(NamedTuple):
    name: str
    is_field: bool


def columns_from(headings: Sequence[str]) -> list[Column]:
    """Fields keep their letter case, unless `Key` or `FILE` shows that the whole header is in another one."""
    names = [heading.strip() for heading in headings]
    in_another_case = KEY not in names or FILE not in names

    def column(heading: str, name: str) -> Column:
        if name.lower() in OWN_COLUMNS:
            return Column(name.lower(), is_field=False)
        if heading.startswith(FIELD_PREFIX):
            return Column(heading.removeprefix(FIELD_PREFIX), is_field=True)
        return Column(name.lower() if in_another_case else name, is_field=bool(name))

    return [column(heading, name) for heading, name in zip(headings, names, strict=True)]


def shown(text: str) -> str:
    """A value as a message quotes it."""
    return f'"{text}"' if len(text) <= 80 else f'"{text[:40]}…{text[-40:]}"'
