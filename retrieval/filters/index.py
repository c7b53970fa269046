"""The terms of every image: a snapshot, and a few small segments for the images that have changed since."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from retrieval.blocks import Allocate, in_memory
from retrieval.filters import kernels
from retrieval.filters.bitmaps import Bitmaps
from retrieval.filters.columns import Columns
from retrieval.filters.segment import EMPTY, Segment, merged
from retrieval.filters.terms import EVERYTHING, FOLDED, Span, fold, span_of_kind
from retrieval.filters.writing import spans_to_write, write_segment
from retrieval.metric import Ids, Mask

GROWTH = 4
"""Each recent segment is over this many times as large as the next, which keeps them few."""
MOST_BYTES = 128 * 2**20
"""Recent segments are not joined beyond this size, since both the parts and the whole are held meanwhile."""
NO_COLUMNS, NO_BITMAPS = Columns(EMPTY), Bitmaps(EMPTY)


@dataclass(frozen=True, eq=False)
class TermIndex:
    """It never changes, so any number of threads may read it. Masks are by id, and may have any length."""

    snapshot: Segment = EMPTY
    recent: tuple[Segment, ...] = ()
    """Oldest first. A segment overrules the earlier ones for the images that it covers."""
    columns: Columns = NO_COLUMNS
    bitmaps: Bitmaps = NO_BITMAPS
    """Both are of the snapshot, and fill as queries need them."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Raises DamagedSnapshot."""
        snapshot = Segment.read(folder)
        return cls(snapshot, columns=Columns(snapshot), bitmaps=Bitmaps(snapshot))

    def write(self, folder: Path) -> None:
        """Write one segment in bounded memory, with no trace of a removed image or of a value that none has now."""
        everyone = np.ones(self.size, bool)
        pieces = (self.gathered(span, everyone) for span in spans_to_write(self.segments))
        write_segment(folder, pieces, self.size)

    def updated(self, terms_by_id: Mapping[int, Iterable[bytes]], allocate: Allocate = in_memory) -> Self:
        """This index with those images' terms replaced. An image with no terms is removed."""
        recent = [*self.recent, Segment.of(terms_by_id)]
        while len(recent) > 1 and _should_join(*recent[-2:]):
            new = recent.pop()
            recent.append(_overruled(new, recent.pop(), allocate))
        return replace(self, recent=tuple(recent))

    @property
    def segments(self) -> tuple[Segment, ...]:
        return self.snapshot, *self.recent

    @property
    def size(self) -> int:
        """One more than the highest id that it has heard of."""
        return max(segment.size for segment in self.segments)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.having([EVERYTHING], self.size)))

    @property
    def recent_images(self) -> int:
        return sum(len(segment.covered) for segment in self.recent)

    @property
    def is_stale(self) -> bool:
        """Whether the snapshot holds an image that was changed or removed since."""
        return any(self.snapshot.covers(segment.covered).any() for segment in self.recent)

    def having(self, spans: Iterable[Span], size: int) -> Mask:
        """Which of the ids below `size` have a term in any of the spans."""
        bounds = [bound for span in sorted(spans) for bound in span]

        def mark(segment: Segment, mask: Mask) -> None:
            places = segment.places(bounds)
            marker = self.bitmaps if segment is self.snapshot else segment
            marker.mark(mask, places[0::2], places[1::2])

        return self._marked(mark, size)

    def containing(self, fields: Sequence[bytes], phrase: str, size: int) -> Mask:
        """Which of the ids below `size` have the phrase in a folded term of any of the fields."""
        folded = np.frombuffer(fold(phrase), np.uint8)

        def mark(segment: Segment, mask: Mask) -> None:
            for span in (span_of_kind(field, FOLDED) for field in fields):
                texts = segment.within(span)
                terms = kernels.terms_containing(texts.postings, folded, len(span.start))
                texts.mark(mask, terms, terms + 1)

        return self._marked(mark, size)

    def parts(self, span: Span, among: Mask) -> Iterator[tuple[Segment, Mask]]:
        """Each segment's share of a span, with a mask that is valid until the next one is asked for.

        The mask has those images of `among` that no later segment covers.
        """
        current = np.zeros(max(self.size, len(among)), bool)
        current[: len(among)] = among
        for segment in reversed(self.recent):
            yield segment.within(span), current
            current[segment.covered] = False
        yield self.snapshot.within(span), current

    def gathered(self, span: Span, among: Mask) -> Segment:
        """The span's present terms of some images, as one segment. It does not say which images it covers."""
        whole = EMPTY
        for part, current in self.parts(span, among):
            if part.term_count:
                whole = Segment(merged(part, current, whole), EMPTY.covered)
        return whole

    def _marked(self, mark: Callable[[Segment, Mask], None], size: int) -> Mask:
        mask = np.zeros(max(self.size, size), bool)
        mark(self.snapshot, mask)
        for segment in self.recent:
            mask[segment.covered] = False
            mark(segment, mask)
        return mask[:size]


def _should_join(old: Segment, new: Segment) -> bool:
    return len(old.covered) <= GROWTH * len(new.covered) and old.nbytes + new.nbytes <= MOST_BYTES


def _overruled(new: Segment, old: Segment, allocate: Allocate) -> Segment:
    if not len(old.covered) or not len(new.covered):
        return new if len(new.covered) else old
    covered = _union(old.covered, new.covered)
    kept = np.ones(covered[-1] + 1, bool)
    kept[new.covered] = False
    return Segment(merged(old, kept, new, allocate), covered)


def _union(ids: Ids, others: Ids) -> Ids:
    """As `np.union1d`, but in linear time, since a stable sort only has to merge the two runs."""
    both = np.sort(np.concatenate([ids, others]), kind="stable")
    return both[np.diff(both, prepend=-1) > 0]
