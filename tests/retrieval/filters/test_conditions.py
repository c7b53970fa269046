import numpy as np
import pytest

from app.services.filters import parse_condition
from retrieval.filters.conditions import period_spans, value_spans
from retrieval.filters.index import TermIndex
from retrieval.filters.terms import folded_term, value_terms

FIELD = b"x\0"
VALUES = {
    1: 9,
    2: 49.5,
    3: "9",
    4: "red",
    5: ["red", "blue", 60],
    6: True,
    7: None,
    8: {"nested": 9},
    9: "2024-05-01",
    10: 2**53 + 1,
    11: 2**53,
    12: "100.00",
    13: -0.0,
    14: "89014103211118510721",
}
DATES = {
    1: "2018-12-31T23:59:59",
    2: "2019-07-01T00:00:00",
    3: "2019-07-31T23:59:59",
    4: "2019-08-01T00:00:00",
}


def matching(values, spans):
    index = TermIndex().updated({image_id: value_terms(FIELD, value) for image_id, value in values.items()})
    return np.flatnonzero(index.having(spans, index.size)).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x=9", [1, 3]),
        ("x=9.0", [1]),
        ("x=100", []),
        ("x=red|true", [4, 5, 6]),
        ("x=1", []),
        ("x=0", [13]),
        ("x<50", [1, 2, 3, 9, 13]),
        ("x<9|50|-3", [1, 2, 3, 9, 13]),
        ("x >= 60", [4, 5, 6, 10, 11, 12, 14]),
        ("x<=2024-12", [9, 12]),
        ("x=9007199254740993", [10]),
        ("x>9007199254740992", [4, 5, 6, 10, 14]),
        ("x>89014103211118510720", [4, 5, 6, 14]),
        ("x>89014103211118510721", [4, 5, 6]),
        ("x=nan", []),
    ],
)
def test_a_choice_is_read_as_each_stored_values_type(text, expected):
    assert matching(VALUES, value_spans(FIELD, parse_condition(text))) == expected


@pytest.mark.parametrize(
    ("comparison", "expected"),
    [
        ("=2019", [2, 3, 4]),
        ("=2019-07", [2, 3]),
        ("=2019/7", [2, 3]),
        ("=2018|2019-08", [1, 4]),
        (">=2019-07", [2, 3, 4]),
        (">2019-07", [4]),
        ("<=2019-07", [1, 2, 3]),
        ("<2019-07", [1]),
        ("<=2019-07-31 23:59", [1, 2, 3]),
        ("<2019-07-31T23:59:59", [1, 2]),
    ],
)
def test_a_date_stands_for_its_whole_period(comparison, expected):
    assert matching(DATES, period_spans(FIELD, parse_condition(f"file.taken_at{comparison}"))) == expected


@pytest.mark.parametrize("date", ["", "201", "July", "2019-13", "04/07/2019", "2019-07-04T10:00:00Z"])
def test_what_is_no_date_is_refused(date):
    with pytest.raises(ValueError, match="such as 2019"):
        parse_condition(f"file.taken_at>{date}")


@pytest.mark.parametrize(
    ("text", "phrase", "is_found"),
    [
        ("Sailing Boats", "g BOAT", True),
        ("Cafe\u0301.jpg", "CAF\u00c9", True),
        ("Caf\u00e9.jpg", "cafe\u0301", True),
        ("Stra\u00dfe", "STRASSE", True),
        ("\u0130stanbul", "istanbul", True),
        ("\uff22\uff4f\uff41\uff54", "boat", True),
        ("100% wool", "0% w", True),
        ("boat", "b%t", False),
        ("boat", "boats", False),
        ("boat", "x", False),
    ],
)
def test_a_phrase_is_found_in_any_letter_case_and_unicode_form(text, phrase, is_found):
    index = TermIndex().updated({1: [folded_term(FIELD, text)], 2: [folded_term(FIELD, "sea")]})
    assert index.containing([FIELD], phrase, 3).tolist() == [False, is_found, False]
