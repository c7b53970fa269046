"""Blocks of bytes for the parts of an index, in memory or in a mapped file."""

from collections.abc import Callable
from typing import IO

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Allocate = Callable[[int], Bytes]
"""Gives so many zero bytes."""


def in_memory(size: int) -> Bytes:
    return np.zeros(size, np.uint8)


def in_file(file: IO[bytes], size: int) -> Bytes:
    """The zeros are written out, since with a sparse file a full disk would kill the process later."""
    for start in range(0, size, 1 << 20):
        file.write(bytes(min(1 << 20, size - start)))
    file.flush()
    return np.memmap(file, np.uint8, "r+")
