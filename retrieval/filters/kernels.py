"""The loops over terms and their images. None checks a bound, so each mask must reach the highest id."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.blocks import Bytes
from retrieval.compiled import compiled
from retrieval.metric import Ids, Mask

ShortIds = NDArray[np.uint32]
Bounds = tuple[int, int]
NO_TERM, SEVERAL_TERMS = -1, -2


class Postings(NamedTuple):
    """Sorted terms, each with the images that have it."""

    text: Bytes
    text_starts: Ids
    """Term t is `text[text_starts[t] : text_starts[t + 1]]`."""
    ids: ShortIds
    id_starts: Ids
    """Term t has `ids[id_starts[t] : id_starts[t + 1]]`, which ascend."""


@compiled
def places(postings: Postings, text: Bytes, starts: Ids) -> Ids:
    """For each of some other terms, how many of the postings' terms come before it."""
    own_text, own_starts = postings.text, postings.text_starts
    found = np.empty(len(starts) - 1, np.int64)
    for wanted in range(len(found)):
        low, high = 0, len(own_starts) - 1
        while low < high:
            middle = (low + high) // 2
            if _compare(own_text, own_starts, middle, text, starts, wanted) < 0:
                low = middle + 1
            else:
                high = middle
        found[wanted] = low
    return found


@compiled
def mark(mask: Mask, ids: ShortIds, starts: Ids, stops: Ids) -> None:
    """Set the mask at the ids of some slices. The slices' starts ascend, and an overlap is visited once."""
    done = 0
    for at in range(len(starts)):
        for image_id in ids[max(starts[at], done) : stops[at]]:
            mask[image_id] = True
        done = max(done, stops[at])


@compiled
def positions_within(mask: Mask, ids: ShortIds) -> Ids:
    """The positions of the ids at which the mask is set."""
    found = np.empty(len(ids), np.int64)
    count = 0
    for at in range(len(ids)):
        if mask[ids[at]]:
            found[count] = at
            count += 1
    return found[:count]


@compiled
def fill_column(column: NDArray[np.int32], postings: Postings) -> None:
    """By id, put the number of an image's one term, or SEVERAL_TERMS, in the place of NO_TERM."""
    ids, starts = postings.ids, postings.id_starts
    for term in range(len(starts) - 1):
        for at in range(starts[term], starts[term + 1]):
            column[ids[at]] = term if column[ids[at]] == NO_TERM else SEVERAL_TERMS


@compiled
def terms_containing(postings: Postings, phrase: Bytes, skipped: int) -> Ids:
    """The terms that hold the phrase after their first `skipped` bytes."""
    text, starts = postings.text, postings.text_starts
    found = np.empty(len(starts) - 1, np.int64)
    count = 0
    for term in range(len(found)):
        value = text[starts[term] + skipped : starts[term + 1]]
        for start in range(len(value) - len(phrase) + 1):
            same = 0
            while same < len(phrase) and value[start + same] == phrase[same]:
                same += 1
            if same == len(phrase):
                found[count] = term
                count += 1
                break
    return found[:count]


@compiled
def merge(old: Postings, kept: Mask, new: Postings, out: Postings) -> int:
    """Write the `kept` images of `old`, and all of `new`, into `out`. Returns how many terms have an image."""
    old_text, old_text_starts, old_ids, old_starts = old
    new_text, new_text_starts, new_ids, new_starts = new
    text, text_starts, ids, id_starts = out
    old_count, new_count = len(old_starts) - 1, len(new_starts) - 1
    old_term = new_term = count = 0
    text_starts[0] = id_starts[0] = 0
    while old_term < old_count or new_term < new_count:
        if old_term < old_count and new_term < new_count:
            order = _compare(old_text, old_text_starts, old_term, new_text, new_text_starts, new_term)
        else:
            order = -1 if old_term < old_count else 1
        next_old, next_new = old_term + (order <= 0), new_term + (order >= 0)
        old_span = old_starts[old_term], old_starts[next_old]
        new_span = new_starts[new_term], new_starts[next_new]
        end = _merge_ids(old_ids, old_span, kept, new_ids, new_span, ids, id_starts[count])
        if end > id_starts[count]:
            if order <= 0:
                text_starts[count + 1] = _copy(old_text, old_text_starts, old_term, text, text_starts[count])
            else:
                text_starts[count + 1] = _copy(new_text, new_text_starts, new_term, text, text_starts[count])
            id_starts[count + 1] = end
            count += 1
        old_term, new_term = next_old, next_new
    return count


@compiled
def _merge_ids(
    old: ShortIds, old_span: Bounds, kept: Mask, new: ShortIds, new_span: Bounds, out: ShortIds, end: int
) -> int:
    """Write from `end` on, and return the new end. Slices would be plainer, but cost more than a short term does."""
    at_old, old_stop = old_span
    at_new, new_stop = new_span
    while at_old < old_stop or at_new < new_stop:
        if at_new == new_stop or (at_old < old_stop and old[at_old] < new[at_new]):
            out[end] = old[at_old]
            end += kept[old[at_old]]  # The next id overwrites one that is not kept.
            at_old += 1
        else:
            out[end] = new[at_new]
            end += 1
            at_new += 1
    return end


@compiled
def _copy(text: Bytes, starts: Ids, term: int, out: Bytes, end: int) -> int:
    for at in range(starts[term], starts[term + 1]):
        out[end] = text[at]
        end += 1
    return end


@compiled
def _compare(text: Bytes, starts: Ids, term: int, other_text: Bytes, other_starts: Ids, other: int) -> int:
    """Negative, zero or positive, as one term is before, equal to or after the other."""
    start, other_start = starts[term], other_starts[other]
    length, other_length = starts[term + 1] - start, other_starts[other + 1] - other_start
    for at in range(min(length, other_length)):
        if text[start + at] != other_text[other_start + at]:
            return -1 if text[start + at] < other_text[other_start + at] else 1
    return int(length - other_length)
