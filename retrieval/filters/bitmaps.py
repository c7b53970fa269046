"""Marking the images of a wide range by bitmaps, which is quicker than setting each of their ids."""

from functools import reduce

import numpy as np

from retrieval.blocks import Bytes
from retrieval.filters import kernels
from retrieval.filters.segment import Segment
from retrieval.metric import Ids, Mask

SMALLEST_BLOCK = 2**15


class Bitmaps:
    """One for each block of a segment's postings, made when it is first needed. It takes a byte for each posting."""

    def __init__(self, segment: Segment) -> None:
        self._segment = segment
        self._block = max(SMALLEST_BLOCK, segment.size // 8)
        self._made: dict[int, Bytes] = {}

    def mark(self, mask: Mask, firsts: Ids, stops: Ids) -> None:
        """As `Segment.mark`."""
        id_starts, size = self._segment.postings.id_starts, self._segment.size
        whole_blocks: set[int] = set()
        rest = []
        for start, stop in zip(id_starts[firsts].tolist(), id_starts[stops].tolist(), strict=True):
            within = range(-(-start // self._block), stop // self._block)
            if within:
                whole_blocks.update(within)
                rest += [(start, within.start * self._block), (within.stop * self._block, stop)]
            else:
                rest.append((start, stop))
        if whole_blocks:
            bitmap = reduce(np.bitwise_or, map(self._bitmap, whole_blocks))
            mask[:size] |= np.unpackbits(bitmap, count=size).view(bool)
        self._mark_slices(mask, sorted(rest))

    def _bitmap(self, number: int) -> Bytes:
        """Two threads may make the same one, which does no harm."""
        if number not in self._made:
            mask = np.zeros(self._segment.size, bool)
            self._mark_slices(mask, [(number * self._block, (number + 1) * self._block)])
            self._made[number] = np.packbits(mask)
        return self._made[number]

    def _mark_slices(self, mask: Mask, slices: list[tuple[int, int]]) -> None:
        starts, stops = np.array(slices, np.int64).reshape(-1, 2).T.copy()
        kernels.mark(mask, self._segment.postings.ids, starts, stops)
