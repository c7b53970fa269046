"""Values as terms: byte strings that sort as the values do, so that every condition is a few spans of terms.

A term is a field, a kind and an encoded value. A field is any bytes that begin no other field.
"""

import math
import re
import struct
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

Value = str | int | float | bool

# Each value has one of the first four kinds. A numeral is text that reads as a number, such as "9.99".
NUMBER, BOOLEAN, NUMERAL, TEXT = b"1", b"2", b"3", b"4"
VALUE_KINDS = (NUMBER, BOOLEAN, NUMERAL, TEXT)
# These kinds are further forms of a value: a numeral's number, text in one letter case, and a key to sort by.
NUMERAL_AS_NUMBER, FOLDED, SORT_KEY = b"5", b"6", b"7"

SORT_KEY_BYTES = 8
EXACT_INTEGERS = 2**53
SIGN_BIT, ALL_BITS = 2**63, 2**64 - 1
NOTHING_LOST = SIGN_BIT.to_bytes(8)
READS_AS_NUMBER = re.compile(r"\s*[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf|infinity)\s*", re.ASCII | re.I)


class Span(NamedTuple):
    """The terms from `start` up to, but without, `stop`."""

    start: bytes
    stop: bytes


EVERYTHING = Span(b"", b"\xff")


def span_of_kind(field: bytes, kind: bytes) -> Span:
    return Span(field + kind, field + bytes([kind[0] + 1]))


def span_of_values(field: bytes) -> Span:
    return Span(field + VALUE_KINDS[0], span_of_kind(field, VALUE_KINDS[-1]).stop)


def span_of_term(term: bytes) -> Span:
    return Span(term, term + b"\0")


def value_terms(field: bytes, value: object) -> Iterable[bytes]:
    """A list gives the terms of its items. Null, an object and a list in a list give none."""
    if isinstance(value, Value):
        return _terms(field, value)
    if isinstance(value, list):
        return [term for item in value if isinstance(item, Value) for term in _terms(field, item)]
    return ()


def _terms(field: bytes, value: Value) -> tuple[bytes, ...]:
    if isinstance(value, bool):
        return (field + BOOLEAN + (b"true" if value else b"false"),)
    if not isinstance(value, str):
        return (field + NUMBER + encode_number(value),)
    if (number := read_number(value)) is None:
        return (field + TEXT + value.encode(),)
    return field + NUMERAL + value.encode(), field + NUMERAL_AS_NUMBER + encode_number(number)


def value_of(field: bytes, term: bytes) -> Value:
    kind, encoded = term[len(field) : len(field) + 1], term[len(field) + 1 :]
    if kind == NUMBER:
        return _decode_number(encoded)
    return encoded == b"true" if kind == BOOLEAN else encoded.decode()


def sort_key_term(field: bytes, key: int) -> bytes:
    return field + SORT_KEY + key.to_bytes(SORT_KEY_BYTES, "big")


def folded_term(field: bytes, text: str) -> bytes:
    return field + FOLDED + fold(text)


def fold(text: str) -> bytes:
    """One form for all of a text's letter cases and Unicode forms."""
    if text.isascii():
        return text.lower().encode()
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    # Turkish pairs its dotted and dotless i with other capitals than English does, so all four count as one.
    return folded.replace("i\N{COMBINING DOT ABOVE}", "i").replace("ı", "i").encode()


def read_number(text: str) -> int | float | None:
    if not READS_AS_NUMBER.fullmatch(text):
        return None
    number = float(text)
    is_long_integer = EXACT_INTEGERS <= abs(number) < math.inf and text.strip().lstrip("+-").isdigit()
    return int(Decimal(text)) if is_long_integer else number


def encode_number(number: int | float) -> bytes:
    """The nearest float, and then what rounding to it lost, so that long integers stay apart."""
    nearest = float(number)
    lost = number - int(nearest) if isinstance(number, int) else 0
    return _sortable(nearest) + (_sortable(lost) if lost else NOTHING_LOST)


def _decode_number(encoded: bytes) -> int | float:
    nearest, lost = _from_sortable(encoded[:8]), _from_sortable(encoded[8:])
    if nearest.is_integer() and -(2**63) <= (whole := int(nearest) + int(lost)) < 2**64:
        return whole
    return nearest


def _sortable(number: float) -> bytes:
    bits = int.from_bytes(struct.pack(">d", number + 0.0))  # The sum turns −0 into 0.
    return (bits ^ (ALL_BITS if bits & SIGN_BIT else SIGN_BIT)).to_bytes(8)


def _from_sortable(encoded: bytes) -> float:
    bits = int.from_bytes(encoded)
    return float(struct.unpack(">d", (bits ^ (SIGN_BIT if bits & SIGN_BIT else ALL_BITS)).to_bytes(8))[0])
