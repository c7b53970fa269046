"""Parsing JSON exactly, and at a bounded cost."""

import json
import re
from typing import Any

import orjson

from app import limits
from app.errors import Invalid, TooLarge

START = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*[{\[]")
"""How a JSON object or list begins, in any encoding. No image format begins like this."""
EXACT_INTEGERS = range(-(2**63), 2**64)
_STRING_OR_LONG_INTEGER = re.compile(rb'"(?:[^"\\]++|\\.)*+"|(?<![\w.+-])(-?\d{19,}+)(?![.eE])')
_DIGITS_AND_GAPS = bytes.maketrans(b"123456789[,:-\t\r\n", b"000000000       ")


def parse_json(data: bytes, what: str) -> Any:
    """`what` names the text in errors, such as "The body"."""
    text = _as_utf8(data, what)
    # Two bytes make an empty list, which takes thirty times as much memory once it is parsed.
    if text.count(b"]") + text.count(b"}") > limits.JSON_CONTAINERS:
        raise TooLarge(
            f"{what} has more than {limits.JSON_CONTAINERS:,} lists and objects. Send less at a time."
        )
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise Invalid(f"{what} is not valid JSON: {error}.") from None
    _require_exact_integers(text, what)
    return value


def _as_utf8(data: bytes, what: str) -> bytes:
    """Windows saves with a byte order mark, or as UTF-16."""
    try:
        return data.decode(json.detect_encoding(data)).encode()
    except UnicodeDecodeError:
        raise Invalid(f"{what} is not UTF-8 text. Save the JSON as UTF-8.") from None


def _require_exact_integers(text: bytes, what: str) -> None:
    """The parser silently rounds an integer beyond 64 bits to a float, so the text itself is searched for one."""
    # The exact search is slow, and hardly any text has a word that starts with 19 digits.
    if b" " + b"0" * 19 not in text.translate(_DIGITS_AND_GAPS):
        return
    for match in _STRING_OR_LONG_INTEGER.finditer(text):
        if match[1] and int(match[1]) not in EXACT_INTEGERS:
            raise Invalid(
                f"{what} has the integer {match[1][:40].decode()}, which is too long to be kept exactly. "
                "Put it in quotes, to send it as text."
            )
