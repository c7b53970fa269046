"""Reading a field's values back from the index: by image, by count, and in order."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from retrieval.filters import terms
from retrieval.filters.index import TermIndex
from retrieval.filters.kernels import NO_TERM, SEVERAL_TERMS
from retrieval.filters.segment import Segment
from retrieval.filters.terms import SORT_KEY, SORT_KEY_BYTES, Span, Value
from retrieval.metric import Ids, Mask


class Place(NamedTuple):
    """Where an image stands in an order."""

    key: int
    id: int


def terms_by_image(index: TermIndex, field: bytes, ids: Ids) -> dict[int, list[bytes]]:
    """A term for each value of those of the images that have the field."""
    span = terms.span_of_values(field)
    found: dict[int, list[bytes]] = {}
    for segment in reversed(index.recent):
        is_covered = segment.covers(ids)
        found |= _scanned(segment, span, ids[is_covered])
        ids = ids[~is_covered]
    part, numbers = index.snapshot.within(span), index.columns.term_numbers(span, ids)
    for image_id, number in zip(ids.tolist(), numbers.tolist(), strict=True):
        if number not in (NO_TERM, SEVERAL_TERMS):
            found[image_id] = [part.term(number)]
    return found | _scanned(index.snapshot, span, ids[numbers == SEVERAL_TERMS])


def _scanned(segment: Segment, span: Span, ids: Ids) -> dict[int, list[bytes]]:
    """The span's terms of some images that the segment covers, found by reading all its postings."""
    found = defaultdict(list)
    if len(ids):
        among = np.zeros(segment.size, bool)
        among[ids] = True
        part = segment.within(span)
        numbers, owners = part.entries(among)
        for number, image_id in zip(numbers.tolist(), owners.tolist(), strict=True):
            found[image_id].append(part.term(number))
    return found


def images_per_value(index: TermIndex, field: bytes) -> float:
    """Roughly how many images share a value."""
    largest = max(index.segments, key=lambda segment: len(segment.covered))
    part = largest.within(terms.span_of_values(field))
    return len(part.ids) / max(1, part.term_count)


def commonest(index: TermIndex, field: bytes, among: Mask, limit: int | None) -> list[tuple[Value, int]]:
    """Values with their numbers of images, by count and then by value: numbers, booleans, and then text."""
    whole = index.gathered(terms.span_of_values(field), among)
    counted = []
    for kind in terms.VALUE_KINDS:
        of_kind = whole.within(terms.span_of_kind(field, kind))
        counts = np.diff(of_kind.postings.id_starts)
        for number in np.argsort(-counts, kind="stable")[:limit].tolist():
            counted.append((terms.value_of(field, of_kind.term(number)), int(counts[number])))
    counted.sort(key=lambda each: (-each[1], isinstance(each[0], str), isinstance(each[0], bool), each[0]))
    return counted[:limit]


def descending(index: TermIndex, field: bytes, among: Mask, after: Place | None, page: slice) -> list[Place]:
    """A page of the images that follow a place, by the field's sort key and then by id, both descending."""
    span = terms.span_of_kind(field, SORT_KEY)
    if after:
        level = terms.span_of_term(terms.sort_key_term(field, after.key))
        span = Span(span.start, level.stop)
        among = among.copy()
        among[after.id :] &= ~index.having([level], len(among))[after.id :]
    found_keys, found_ids = [], []
    for part, current in index.parts(span, among):
        numbers, ids = part.entries(current, last=page.stop)
        found_keys.append(_sort_keys(part, numbers))
        found_ids.append(ids)
    keys, ids = np.concatenate(found_keys), np.concatenate(found_ids)
    shown = np.lexsort((ids, keys))[::-1][page]
    return list(map(Place, keys[shown].tolist(), ids[shown].tolist()))


def _sort_keys(segment: Segment, numbers: Ids) -> Ids:
    if not len(numbers):
        return np.empty(0, np.int64)
    key_starts = segment.postings.text_starts[numbers + 1] - SORT_KEY_BYTES
    encoded = sliding_window_view(segment.postings.text, SORT_KEY_BYTES)[key_starts]
    return encoded.view(">i8")[:, 0].astype(np.int64)


def compile_filters() -> None:
    """Run every kernel on next to nothing, so that the first filter does not wait for the compiler."""
    field, ids = b"any", np.array([1])
    index = TermIndex().updated({1: [*terms.value_terms(field, "a"), terms.folded_term(field, "a")]})
    commonest(index, field, index.containing([field], "a", index.size), None)
    terms_by_image(index, field, ids)
