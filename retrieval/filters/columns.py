"""A field's terms by image, which the postings could give only by reading them all."""

import threading

import numpy as np
from numpy.typing import NDArray

from retrieval.filters import kernels
from retrieval.filters.segment import Segment
from retrieval.filters.terms import Span
from retrieval.metric import Ids

MOST_COLUMNS = 8
"""Each takes four bytes an image, and a request may name any field."""


class Columns:
    """Those of one segment. Each is made when it is first asked for."""

    def __init__(self, segment: Segment) -> None:
        self._segment = segment
        self._made: dict[Span, NDArray[np.int32]] = {}
        self._lock = threading.Lock()

    def term_numbers(self, span: Span, ids: Ids) -> NDArray[np.int32]:
        """The number within the span of each image's term, or NO_TERM, or SEVERAL_TERMS."""
        with self._lock:
            if span not in self._made:
                if len(self._made) == MOST_COLUMNS:
                    del self._made[next(iter(self._made))]
                self._made[span] = self._column(span)
            column = self._made[span]
        return column.take(ids, mode="clip")

    def _column(self, span: Span) -> NDArray[np.int32]:
        """By id. Its last place stands for all the ids that are higher than the segment's."""
        column = np.full(self._segment.size + 1, kernels.NO_TERM, np.int32)
        kernels.fill_column(column, self._segment.within(span).postings)
        return column
