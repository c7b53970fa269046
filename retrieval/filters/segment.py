"""The terms of some images, in flat arrays that never change."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, count
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from retrieval.blocks import Allocate, Bytes, in_memory
from retrieval.filters import kernels
from retrieval.filters.kernels import Postings, ShortIds
from retrieval.filters.terms import Span
from retrieval.metric import Ids, Mask
from retrieval.scan.snapshot import mapped_arrays


@dataclass(frozen=True, eq=False)
class Segment:
    postings: Postings
    covered: Ids
    """Ascending, the images that it has the last word on. One that was removed is covered, and has no terms."""

    def __post_init__(self) -> None:
        for array in self.postings:  # Mapped arrays are read-only, and one compiled kernel should serve both.
            array.flags.writeable = False

    @classmethod
    def of(cls, terms_by_id: Mapping[int, Iterable[bytes]]) -> Self:
        covered = np.array(sorted(terms_by_id), np.int64)
        # The lists are flat because one for each term would keep the garbage collector busy.
        stated: list[bytes] = []
        ends = [0]
        for image_id in covered.tolist():
            stated += set(terms_by_id[image_id])
            ends.append(len(stated))
        terms = sorted(dict.fromkeys(stated))
        number_of = dict(zip(terms, count()))
        numbers = np.fromiter(map(number_of.__getitem__, stated), np.int64, len(stated))
        ids = np.repeat(covered, np.diff(ends))[np.argsort(numbers, kind="stable")]
        id_starts = np.cumulative_sum(np.bincount(numbers), include_initial=True)
        return cls(Postings(*_packed(terms), ids.astype(np.uint32), id_starts), covered)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Map a written segment. Raises DamagedSnapshot."""
        arrays = mapped_arrays(folder, list(EMPTY.arrays))
        covered = arrays.pop("covered")
        return cls(Postings(**arrays), covered)

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        return {**self.postings._asdict(), "covered": self.covered}

    @property
    def size(self) -> int:
        """One more than the highest id that it covers."""
        return int(self.covered[-1]) + 1 if len(self.covered) else 1

    def covers(self, ids: Ids) -> Mask:
        covers: Mask = np.searchsorted(self.covered, ids, "right") > np.searchsorted(self.covered, ids)
        return covers

    @property
    def term_count(self) -> int:
        return len(self.postings.id_starts) - 1

    @property
    def ids(self) -> ShortIds:
        """The images of each term in turn."""
        return self.postings.ids[self.postings.id_starts[0] : self.postings.id_starts[-1]]

    @property
    def nbytes(self) -> int:
        return self.bytes_before(self.term_count)

    def bytes_before(self, number: int) -> int:
        """What the terms before one take, with their images."""
        _, text_starts, ids, id_starts = self.postings
        text_size, id_count = text_starts[number] - text_starts[0], id_starts[number] - id_starts[0]
        return int(text_size + id_count * ids.itemsize + number * (text_starts.itemsize + id_starts.itemsize))

    def term(self, number: int) -> bytes:
        starts = self.postings.text_starts
        return self.postings.text[starts[number] : starts[number + 1]].tobytes()

    def places(self, terms: Sequence[bytes]) -> Ids:
        """For each of the terms, how many of the segment's come before it."""
        return kernels.places(self.postings, *_packed(terms))

    def within(self, span: Span) -> Self:
        """The segment with only a span's terms. Nothing is copied."""
        first, stop = self.places(span).tolist()
        text, text_starts, ids, id_starts = self.postings
        postings = Postings(text, text_starts[first : stop + 1], ids, id_starts[first : stop + 1])
        return type(self)(postings, self.covered)

    def mark(self, mask: Mask, firsts: Ids, stops: Ids) -> None:
        """Set the mask for the images of the terms from each of `firsts`, which ascend, up to its stop."""
        starts = self.postings.id_starts
        kernels.mark(mask, self.postings.ids, starts[firsts], starts[stops])

    def entries(self, among: Mask, last: int | None = None) -> tuple[Ids, Ids]:
        """Each term's number beside each of its images that is in the mask, in order; or only the last few."""
        positions = kernels.positions_within(among, self.ids)[-last if last else None :]
        starts = self.postings.id_starts
        terms = np.searchsorted(starts, starts[0] + positions, "right") - 1
        return terms, self.ids[positions].astype(np.int64)


def merged(old: Segment, kept: Mask, new: Segment, allocate: Allocate = in_memory) -> Postings:
    """The terms of `new`, and those of the `kept` images of `old`, which `new` must not cover."""
    term_count = old.term_count + new.term_count
    text_size = sum(each.postings.text_starts[-1] - each.postings.text_starts[0] for each in (old, new))
    out = _allocated(term_count, len(old.ids) + len(new.ids), int(text_size), allocate)
    written = kernels.merge(old.postings, kept, new.postings, out)
    text_starts, id_starts = out.text_starts[: written + 1], out.id_starts[: written + 1]
    return Postings(out.text[: text_starts[-1]], text_starts, out.ids[: id_starts[-1]], id_starts)


def _allocated(term_count: int, id_count: int, text_size: int, allocate: Allocate) -> Postings:
    """Views of one block, with the widest items first so that all are aligned."""
    sizes = [8 * (term_count + 1), 8 * (term_count + 1), 4 * id_count, text_size]
    text_starts, id_starts, ids, text = np.split(np.asarray(allocate(sum(sizes))), np.cumsum(sizes[:-1]))
    return Postings(text, text_starts.view(np.int64), ids.view(np.uint32), id_starts.view(np.int64))


def _packed(terms: Sequence[bytes]) -> tuple[Bytes, Ids]:
    starts = np.fromiter(accumulate(map(len, terms), initial=0), np.int64)
    return np.frombuffer(b"".join(terms), np.uint8), starts


EMPTY = Segment.of({})
