import re

from hypothesis import given, settings
from hypothesis import strategies as st

from app.services.images.cells import read_text, write_text
from app.services.images.row_format import join_tags, split_tags

PIECES = [*"'\"=+-@＝;,|[] \t\r\n1a.", "e\u0301", "true", "4.1E+12", "1/2/2024"]
texts = st.lists(st.sampled_from(PIECES), max_size=7).map("".join)


@settings(max_examples=1000, derandomize=True, deadline=None)
@given(texts, st.booleans())
def test_any_text_reads_back_and_is_no_formula_under_any_separator(text, mark_typed):
    cell = write_text(text, mark_typed=mark_typed)
    assert read_text(cell.strip()) == text
    assert not any(part.strip('" ').startswith(tuple("=+-@＝")) for part in re.split("[;\t\r\n]", cell))
    assert not cell.startswith(("\t", "\r"))


@settings(derandomize=True, deadline=None)
@given(st.lists(texts.filter(bool), max_size=3))
def test_any_tags_read_back(tags):
    assert split_tags(join_tags(tags)) == tags
