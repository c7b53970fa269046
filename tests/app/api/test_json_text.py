import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from app.api.json_text import EXACT_INTEGERS, parse_json
from app.errors import Invalid

near_the_edges = st.sampled_from([-(2**63), 2**64]).flatmap(lambda edge: st.integers(edge - 2, edge + 2))
integers = near_the_edges | st.integers(-(10**30), 10**30)
texts = st.lists(st.sampled_from(['"', "\\", " ", ":", "é", "9" * 25])).map("".join)
values = integers | texts | st.floats(allow_nan=False, allow_infinity=False)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    st.dictionaries(texts, st.lists(values, max_size=3), max_size=3),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([{}, {"indent": "\t"}, {"separators": (",", ":")}]),
)
@example({"a": ["\\", 2**64]}, "utf-8", {})
def test_json_is_read_exactly_or_refused(document, encoding, layout):
    data = json.dumps(document, ensure_ascii=False, **layout).encode(encoding)
    given_integers = [value for values in document.values() for value in values if isinstance(value, int)]
    if all(integer in EXACT_INTEGERS for integer in given_integers):
        assert repr(parse_json(data, "It")) == repr(document)
    else:
        with pytest.raises(Invalid, match="in quotes"):
            parse_json(data, "It")


def test_the_many_digits_of_a_fraction_are_no_integer():
    many = "1234567890" * 3
    text = f"[0.{many}, -{many}.5, {many}e-3, 1e-{'0' * 30}1]"
    assert parse_json(text.encode(), "It") == json.loads(text)
