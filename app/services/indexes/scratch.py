"""Room for the large parts of an index that are in no snapshot yet."""

import tempfile
from contextlib import suppress
from pathlib import Path

from retrieval.blocks import Bytes, in_file, in_memory

LARGE_BYTES = 32 * 2**20


def allocate_in(folder: Path, size: int) -> Bytes:
    """A large block lies in a file that has no name, so a rebuild takes little memory and leaves nothing behind."""
    if size > LARGE_BYTES:
        with suppress(OSError):  # Searches must go on when the disk is full.
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder) as file:
                return in_file(file, size)
    return in_memory(size)
