import numpy as np
import pytest
from app.services.options import parse_condition

from retrieval.filters import Column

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
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x=9", [1, 3]),
        ("x=9.0", [1]),
        ("x=red|true", [4, 5, 6]),
        ("x=1", []),
        ("x!=red", [1, 2, 3, 6, 7, 8, 9, 10, 11, 12]),
        ("x<50", [1, 2, 9]),
        ("x >= 60", [3, 4, 5, 6, 10, 11]),
        ("x<=2024-12", [9]),
        ("x=9007199254740993", [10]),
        ("x=nan", []),
    ],
)
def test_the_text_is_read_as_each_stored_values_type(text, expected):
    mask = Column().updated(VALUES.items(), gone=[]).matches(parse_condition(text), 13)
    assert np.flatnonzero(mask[1:]).tolist() == [image_id - 1 for image_id in expected]


def test_an_update_forgets_former_values():
    column = Column().updated([(1, ["a", "b"]), (2, ["a"]), (3, ["c"])], gone=[])
    assert column.updated([(1, ["d"])], gone=[1, 3]).counts() == {"a": 1, "d": 1}
    assert column.counts() == {"a": 2, "b": 1, "c": 1}


def test_images_newer_than_the_mask_are_ignored():
    assert Column().updated([(1, "b"), (7, "a")], gone=[]).matches(parse_condition("x=a"), 3).sum() == 0
