"""The index is held to slow, plain references, through random writes and snapshots."""

import operator
import random
import tracemalloc
from collections import Counter
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest

from retrieval.filters import bitmaps, columns, terms, writing
from retrieval.filters import index as indexes
from retrieval.filters.conditions import Condition, value_spans
from retrieval.filters.index import TermIndex
from retrieval.filters.values import Place, commonest, descending, terms_by_image
from retrieval.scan.snapshot import DamagedSnapshot

FIELDS = (b"a\0", b"ab\0")
NUMBERS = [0, -1, 1, 1.0, 9.99, -2.5e-7, 100, 1e300, 2**53, 2**53 + 1, 2**64 - 1, -(2**63)]
TEXTS = [
    "",
    "1",
    "1.0",
    "007",
    "-3",
    "100.00",
    "1e2",
    "9007199254740993",
    "a",
    "aB",
    "#",
    "\u00e9",
    "true",
    "9a",
]
CHOICES = [*TEXTS, "0", "9.99", "50", "false", "zz"]
OPERATORS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SIZE = 200


def items(value):
    listed = value if isinstance(value, list) else [value]
    return [item for item in listed if isinstance(item, str | int | float)]


def as_number(text):
    with suppress(ValueError):
        return int(text) if text.isdigit() else float(Fraction(text))
    return None


def meets(item, symbol, choice):
    compare, number = OPERATORS[symbol], as_number(choice)
    if isinstance(item, bool):
        return compare(str(item).lower(), choice)
    if not isinstance(item, str):
        return number is not None and compare(item, number)
    if symbol != "=" and number is not None and as_number(item) is not None:
        return compare(as_number(item), number)
    return compare(item, choice)


def ranked(item):
    """What tells values apart, and sorts them: true is not 1, but 1.0 is."""
    return isinstance(item, str), isinstance(item, bool), item


def random_image(rng):
    def value():
        return rng.choice([*NUMBERS, *TEXTS, True, False, None, {"a": 1}, [1]])

    image = {field: [value() for _ in range(3)] if rng.random() < 0.3 else value() for field in FIELDS}
    return image | {"key": rng.choice([0, 255, 256, 20190704100000])}


def terms_of(image):
    yield terms.sort_key_term(FIELDS[0], image["key"])
    for field in FIELDS:
        yield from terms.value_terms(field, image[field])
        yield from (terms.folded_term(field, item) for item in items(image[field]) if isinstance(item, str))


def check_filters(index, images, rng):
    field, size = rng.choice(FIELDS), rng.choice([SIZE // 2, 2 * SIZE])
    held = {image_id: items(image[field]) for image_id, image in sorted(images.items()) if image_id < size}
    for symbol in OPERATORS:
        choices = rng.sample(CHOICES, rng.choice([1, 1, 3]))
        mask = index.having(value_spans(field, Condition("", symbol, choices)), size)
        expected = [i for i in held if any(meets(item, symbol, each) for item in held[i] for each in choices)]
        assert (len(mask), np.flatnonzero(mask).tolist()) == (size, expected)
    phrase = rng.choice(["A", "0.0", "b", "6", "\u00c9"])
    expected = [i for i in held if any(isinstance(t, str) and phrase.lower() in t.lower() for t in held[i])]
    assert np.flatnonzero(index.containing([field], phrase, size)).tolist() == expected


def check_values(index, images, rng):
    field, limit = rng.choice(FIELDS), rng.choice([None, 1, 5])
    among = np.array([rng.random() < 0.7 for _ in range(rng.choice([SIZE // 2, 2 * SIZE]))])
    held = {i: set(map(ranked, items(images[i][field]))) for i in images if i < len(among) and among[i]}

    counts = Counter(value for values in held.values() for value in values)
    expected = sorted(counts.items(), key=lambda each: (-each[1], each[0]))[:limit]
    assert [(ranked(value), count) for value, count in commonest(index, field, among, limit)] == expected

    found = terms_by_image(index, field, np.flatnonzero(among))
    decoded = {i: {ranked(terms.value_of(field, term)) for term in found[i]} for i in found}
    assert decoded == {i: values for i, values in held.items() if values}

    after = rng.choice([None, Place(rng.choice([0, 256, 300]), rng.randrange(SIZE))])
    order = sorted((Place(images[i]["key"], i) for i in held), reverse=True)
    page = slice(offset := rng.randrange(9), offset + rng.randrange(1, 40))
    following = [place for place in order if after is None or place < after]
    assert descending(index, FIELDS[0], among, after, page) == following[page]


@pytest.mark.parametrize("seed", range(4))
def test_the_index_agrees_with_plain_references(seed, tmp_path, monkeypatch):
    if seed % 2:  # Everything is then done in pieces, as for a large index.
        monkeypatch.setattr(indexes, "MOST_BYTES", 3000)
        monkeypatch.setattr(writing, "PIECE_BYTES", 400)
        monkeypatch.setattr(columns, "MOST_COLUMNS", 1)
        monkeypatch.setattr(bitmaps, "SMALLEST_BLOCK", 1)
    rng = random.Random(seed)
    index, images = TermIndex(), {}
    for step in range(80):
        touched = rng.sample(range(1, SIZE), rng.choice([1, 1, 1, 6, 70]))
        changed = {image_id: random_image(rng) for image_id in touched if rng.random() < 0.7}
        earlier = index, images
        index = index.updated({i: terms_of(changed[i]) if i in changed else () for i in touched})
        images = {i: image for i, image in images.items() if i not in touched} | changed
        if rng.random() < 0.1:
            (folder := tmp_path / str(step)).mkdir()
            index.write(folder)
            index = TermIndex.read(folder)
        assert len(index) == len(images)
        check_filters(index, images, rng)
        check_values(index, images, rng)
        check_filters(*earlier, rng)


def test_values_that_no_image_has_any_longer_are_forgotten(tmp_path):
    index = TermIndex().updated({i: terms.value_terms(FIELDS[0], f"first {i}") for i in range(1, 100)})
    for n in range(500):
        index = index.updated({1: terms.value_terms(FIELDS[0], f"later {n}")})
    assert sum(segment.term_count for segment in index.segments) == 100
    index.updated({2: ()}).write(tmp_path)
    written = TermIndex.read(tmp_path)
    assert written.snapshot.term_count == len(written.snapshot.covered) == 98
    assert (written.is_stale, written.updated({100: ()}).is_stale) == (False, False)
    assert written.updated({3: ()}).is_stale


def test_a_damaged_snapshot_is_noticed(tmp_path):
    TermIndex().updated({1: terms.value_terms(FIELDS[0], "a")}).write(tmp_path)
    file = tmp_path / "ids.npy"
    file.write_bytes(file.read_bytes()[:-1] + b"\x7f")
    with pytest.raises(DamagedSnapshot):
        TermIndex.read(tmp_path)


def test_neither_joining_nor_writing_holds_a_large_index_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(indexes, "MOST_BYTES", 2**18)
    monkeypatch.setattr(writing, "PIECE_BYTES", 2**16)
    rng, index = random.Random(0), TermIndex()
    for start in range(1, 20_000, 200):
        texts = {i: rng.randbytes(100).hex() for i in range(start, start + 200)}
        index = index.updated({i: terms.value_terms(FIELDS[0], [text, "all"]) for i, text in texts.items()})
    assert max(segment.nbytes for segment in index.segments) <= 2**18

    monkeypatch.setattr(writing, "seal", lambda _: None)  # It reads a megabyte at a time.
    tracemalloc.start()
    index.write(tmp_path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    written = sum(file.stat().st_size for file in tmp_path.iterdir())
    assert peak < written / 5
