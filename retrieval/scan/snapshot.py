"""The immutable bulk of an index: a byte for each value to scan, and the floats to settle close calls."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from imagecodecs import deflate_crc32
from numpy.typing import NDArray

from retrieval.metric import Doubles, Floats, Ids
from retrieval.scan.sketch import TILE

CHECKSUMS = "checksums.json"


class DamagedSnapshot(Exception):
    pass


class Snapshot(NamedTuple):
    vectors: Floats
    """Each distinct vector once, so that a flood of copies costs a search nothing. Padded to whole tiles."""
    ids: Ids
    """Row by row, ascending within each."""
    starts: NDArray[np.int32]
    """Row r has `ids[starts[r] : starts[r + 1]]`."""
    codes: NDArray[np.uint8]
    """(tiles, components, TILE)."""
    summaries: Doubles
    """(tiles, 4, components): what each tile's codes stand for, and its mean and variance."""

    @classmethod
    def empty(cls, width: int) -> "Snapshot":
        snapshot = cls(
            vectors=np.empty((0, width), np.float32),
            ids=np.empty(0, np.int64),
            starts=np.zeros(1, np.int32),
            codes=np.empty((0, width, TILE), np.uint8),
            summaries=np.empty((0, 4, width)),
        )
        for array in snapshot:  # Mapped arrays are read-only, and one compiled kernel should serve both.
            array.flags.writeable = False
        return snapshot

    @classmethod
    def read(cls, folder: Path) -> "Snapshot":
        """Map a written snapshot, read-only."""
        return cls(**mapped_arrays(folder, cls._fields))


def mapped_arrays(folder: Path, names: Sequence[str]) -> dict[str, NDArray[Any]]:
    """The named arrays of a written snapshot, read-only. Raises DamagedSnapshot."""
    try:
        arrays = {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in names}
        expected = json.loads((folder / CHECKSUMS).read_bytes())
        found = _checksums(folder)
    except Exception as error:  # NumPy raises many kinds for a damaged header.
        raise DamagedSnapshot(f"{folder.name} cannot be read: {error}") from error
    if found != expected:
        raise DamagedSnapshot(f"{folder.name} does not match its checksums")
    return arrays


def seal(folder: Path) -> None:
    """Record the checksums of a snapshot whose arrays have all been written."""
    (folder / CHECKSUMS).write_text(json.dumps(_checksums(folder)))


def _checksums(folder: Path) -> dict[str, int]:
    """The largest file is read first, so that it cannot push the others out of the system's cache."""
    sums = {}
    for path in sorted(folder.glob("*.npy"), key=lambda path: -path.stat().st_size):
        sums[path.name] = 0
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                sums[path.name] = deflate_crc32(chunk, sums[path.name])  # zlib takes three times as long.
    return sums
