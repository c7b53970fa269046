"""Vectors that wait on disk while a snapshot is built, so that building needs little memory."""

import os
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

from retrieval.metric import Floats, Ids

RUN_BYTES = 128 << 20
"""How much is sorted in memory at once."""


class Spool:
    """It is never mapped, since what has been read of a mapping counts as the process's memory."""

    def __init__(self, file: BinaryIO, width: int) -> None:
        self._file = file
        self._width = width
        self._row_bytes = 4 * width
        self._count = 0

    def append(self, vectors: Floats) -> None:
        self._write(self._count, vectors)
        self._count += len(vectors)

    def read(self, rows: Ids) -> Floats:
        """Rows that follow each other in the file are read in one call."""
        vectors = np.empty((len(rows), self._width), np.float32)
        starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1).tolist()
        for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
            os.preadv(self._file.fileno(), [vectors[start:end].data], self._row_bytes * int(rows[start]))
        return vectors

    def read_each(self, groups: Sequence[Ids]) -> Iterator[Floats]:
        """The rows of each group in turn. It moves the rows about, so nothing can be read afterwards.

        A large spool does not fit the system's cache, and a disk is slow to fetch single rows. So this is an
        external sort: each run of the file is put in order first, and a group then lies in one piece in each run.
        """
        turns = np.full(self._count, len(groups), np.int32)
        for turn, rows in enumerate(groups):
            turns[rows] = turn
        places = self._sort_runs(turns)
        for rows in groups:
            in_file_order = np.sort(places[rows])
            yield self.read(in_file_order)[np.searchsorted(in_file_order, places[rows])]

    def _sort_runs(self, keys: np.ndarray) -> Ids:
        """Sort the rows of each run by their keys. Gives the place that each row has moved to."""
        places = np.arange(self._count)
        length = max(1, RUN_BYTES // max(1, self._row_bytes))
        for start in range(0, self._count, length):
            run = np.arange(start, min(start + length, self._count))
            order = np.argsort(keys[run])
            self._write(start, self.read(run)[order])
            places[start + order] = run
        return places

    def _write(self, first_row: int, vectors: Floats) -> None:
        self._file.seek(self._row_bytes * first_row)
        self._file.write(np.ascontiguousarray(vectors, np.float32).data)
        self._file.flush()
