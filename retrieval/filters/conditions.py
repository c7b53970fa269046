"""From a condition such as price<50 to the spans of terms that meet it."""

from collections.abc import Iterator
from typing import NamedTuple

from retrieval.filters.terms import (
    BOOLEAN,
    NUMBER,
    NUMERAL,
    NUMERAL_AS_NUMBER,
    TEXT,
    Span,
    encode_number,
    read_number,
    span_of_kind,
    span_of_term,
)

AFTER_ALL_TEXT = b"\xff"
"""UTF-8 never holds this byte."""


class Condition(NamedTuple):
    field: str
    operator: str
    """One of = != < <= > >=."""
    choices: tuple[str, ...]
    """Any of them may match."""


def value_spans(field: bytes, condition: Condition) -> Iterator[Span]:
    """Each choice is read as the type of the value that it is compared with. `!=` has the spans of `=`."""
    is_ordering = condition.operator not in ("=", "!=")
    for choice in set(condition.choices):
        forms = dict.fromkeys((BOOLEAN, NUMERAL, TEXT), choice.encode())
        if (number := read_number(choice)) is not None:
            forms[NUMBER] = encode_number(number)
            if is_ordering:
                del forms[NUMERAL]
                forms[NUMERAL_AS_NUMBER] = forms[NUMBER]
        for kind, encoded in forms.items():
            equal = span_of_term(field + kind + encoded)
            yield _compared(condition.operator, equal, span_of_kind(field, kind))


def period_spans(field: bytes, condition: Condition) -> Iterator[Span]:
    """For ISO dates. A choice such as 2019-07 is equal to every moment that begins with it."""
    for choice in set(condition.choices):
        start = field + TEXT + choice.encode()
        yield _compared(condition.operator, Span(start, start + AFTER_ALL_TEXT), span_of_kind(field, TEXT))


def _compared(operator: str, equal: Span, whole: Span) -> Span:
    match operator:
        case "<":
            return Span(whole.start, equal.start)
        case "<=":
            return Span(whole.start, equal.stop)
        case ">":
            return Span(equal.stop, whole.stop)
        case ">=":
            return Span(equal.start, whole.stop)
    return equal
