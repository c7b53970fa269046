"""The loops over terms and their images. None checks a bound, so each mask must reach the highest id."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.compiled import compiled
from retrieval.metric import Ids, Mask

Bytes = NDArray[np.uint8]
ShortIds = NDArray[np.uint32]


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
    old_count, new_count = len(old.id_starts) - 1, len(new.id_starts) - 1
    at_old = at_new = count = 0
    out.text_starts[0] = out.id_starts[0] = 0
    while at_old < old_count or at_new < new_count:
        if at_old < old_count and at_new < new_count:
            order = _compare(old.text, old.text_starts, at_old, new.text, new.text_starts, at_new)
        else:
            order = -1 if at_old < old_count else 1
        old_stop, new_stop = at_old + (order <= 0), at_new + (order >= 0)
        old_ids = old.ids[old.id_starts[at_old] : old.id_starts[old_stop]]
        new_ids = new.ids[new.id_starts[at_new] : new.id_starts[new_stop]]
        written = _merge_ids(old_ids, kept, new_ids, out.ids[out.id_starts[count] :])
        if written:
            if order <= 0:
                _copy_term(old.text, old.text_starts, at_old, out.text, out.text_starts, count)
            else:
                _copy_term(new.text, new.text_starts, at_new, out.text, out.text_starts, count)
            out.id_starts[count + 1] = out.id_starts[count] + written
            count += 1
        at_old, at_new = old_stop, new_stop
    return count


@compiled
def _copy_term(text: Bytes, starts: Ids, term: int, out_text: Bytes, out_starts: Ids, out_term: int) -> None:
    source, room = text[starts[term] : starts[term + 1]], out_text[out_starts[out_term] :]
    for at in range(len(source)):
        room[at] = source[at]
    out_starts[out_term + 1] = out_starts[out_term] + len(source)


@compiled
def _merge_ids(old: ShortIds, kept: Mask, new: ShortIds, out: ShortIds) -> int:
    count = at_new = 0
    for image_id in old:
        while at_new < len(new) and new[at_new] < image_id:
            out[count] = new[at_new]
            count += 1
            at_new += 1
        out[count] = image_id
        count += kept[image_id]  # The next id overwrites one that is not kept. That is faster than a branch.
    for image_id in new[at_new:]:
        out[count] = image_id
        count += 1
    return count


@compiled
def _compare(text: Bytes, starts: Ids, term: int, other_text: Bytes, other_starts: Ids, other: int) -> int:
    """Negative, zero or positive, as one term is before, equal to or after the other."""
    start, other_start = starts[term], other_starts[other]
    length, other_length = starts[term + 1] - start, other_starts[other + 1] - other_start
    for at in range(min(length, other_length)):
        if text[start + at] != other_text[other_start + at]:
            return -1 if text[start + at] < other_text[other_start + at] else 1
    return int(length - other_length)
