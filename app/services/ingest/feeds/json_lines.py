"""Reading JSON Lines, whose values keep the types that they are written in."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import orjson

from app.errors import Invalid
from app.services.images.cells import DATE
from app.services.images.row_format import FIELD_PREFIX, FILE, KEY, NAME, TAGS, split_tags
from app.services.ingest.feeds.rows import Feed, Row, columns_from, shown

_LONG_NUMBER = re.compile(r"[0-9]{19}")
_columns_from = lru_cache(1024)(columns_from)


def read_json_lines(lines: Sequence[str]) -> Feed:
    feed = Feed(is_table=False)
    filled = [(number, line) for number, line in enumerate(lines, 1) if not line.isspace()]
    first = filled[0][1].strip()
    if first.startswith("[") or first == "{":
        raise Invalid(
            "This is one JSON document, and JSON Lines has an object on each line. "
            "Convert a list with: jq -c '.[]' FILE > feed.jsonl"
        )
    for number, line in filled:
        try:
            record = _parsed(line)
        except orjson.JSONDecodeError as error:
            feed.refuse(number, None, f"It is not JSON ({error.msg}, at column {error.colno}). Mend it.")
            continue
        if isinstance(record, dict):
            _add_row(feed, number, record)
        else:
            feed.refuse(number, None, 'It is not an object. Write it as {"key": ..., "file": ...}.')
    _note_values_in_quotes(feed)
    return feed


def _parsed(line: str) -> Any:
    record = orjson.loads(line)
    # That would round a 20-digit serial to a float, so such a line is read again by a slower, exact parser.
    if _LONG_NUMBER.search(line):
        return json.loads(line, parse_int=_integer_or_digits)
    return record


def _integer_or_digits(digits: str) -> int | str:
    return int(digits) if len(digits) <= 20 and -(2**63) <= int(digits) < 2**64 else digits


def _add_row(feed: Feed, line: int, record: dict[str, Any]) -> None:
    own: dict[str, Any] = {}
    fields: dict[str, Any] = {}
    for column, (heading, value) in zip(_columns_from(tuple(record)), record.items(), strict=True):
        if value is not None or heading.startswith(FIELD_PREFIX):
            (fields if column.is_field else own)[column.name] = value
    key, file, name, tags = own.get(KEY, ""), own.get(FILE, ""), own.get(NAME), own.get(TAGS, [])
    if type(key) is int:
        key = str(key)
    if isinstance(tags, str):
        tags = split_tags(tags)
    if not isinstance(key, str):
        feed.refuse(line, None, "Its key is neither text nor a whole number. Put it in quotes.")
    elif not isinstance(file, str) or not isinstance(name, str | None):
        feed.refuse(line, key or None, "Its file must be one path, in quotes. Give each picture a row.")
    elif not isinstance(tags, list) or not all(isinstance(tag, str) for tag in tags):
        feed.refuse(line, key or None, 'Its tags must be text, as in ["shoes", "red"].')
    elif feed.admits(line, key, file, name):
        feed.rows.append(Row(line, key, file, name, tags, fields))


def _note_values_in_quotes(feed: Feed) -> None:
    """Text is stored as it stands, which may not be what was meant. The first row speaks for the rest."""
    for row in feed.rows[:1]:
        for name, value in row.fields.items():
            if not isinstance(value, str):
                continue
            if DATE.fullmatch(value) and not re.match(r"\d{4}-", value):
                remedy = "To filter by it as a date, write it like 2024-01-31."
            elif re.fullmatch(r"-?\d+[.,]\d+", value):
                remedy = "To store a number, write it like 12.5, without quotes."
            else:
                continue
            feed.notes.append(f"`{name}` has {shown(value)} on line {row.line}, which stays text. {remedy}")
