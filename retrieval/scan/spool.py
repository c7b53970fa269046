"""Vectors that wait on disk while a snapshot is built, so that building needs little memory."""

import os
from typing import BinaryIO

import numpy as np

from retrieval.metric import Floats, Ids


class Spool:
    """It is never mapped, since what has been read of a mapping counts as the process's memory."""

    def __init__(self, file: BinaryIO, width: int) -> None:
        self._file = file
        self._width = width

    def append(self, vectors: Floats) -> None:
        self._file.write(np.ascontiguousarray(vectors, np.float32).data)
        self._file.flush()

    def read(self, rows: Ids) -> Floats:
        size, descriptor = 4 * self._width, self._file.fileno()
        data = b"".join([os.pread(descriptor, size, size * row) for row in rows.tolist()])
        return np.frombuffer(data, np.float32).reshape(len(rows), self._width)
