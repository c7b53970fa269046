"""The immutable bulk of an index: a byte for each value to scan, and the floats to settle close calls."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from retrieval.metric import Doubles, Floats, Ids, Metric
from retrieval.scan.kernel import STRIDE, TILE, Sketch

CHECKSUMS = "checksums.json"


class DamagedSnapshot(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Snapshot:
    vectors: Floats
    """Each distinct vector once, so that a flood of copies costs a search nothing. Padded to whole tiles."""
    ids: Ids
    starts: NDArray[np.int32]
    """As in `Rows`."""
    codes: NDArray[np.uint8]
    """(tiles, components, TILE). A code stands for `low + code · step`, to within half a step."""
    low: Doubles
    step: Doubles
    centres: Floats
    """Each tile's mean code."""
    moments: Doubles
    """The mean and the variance of each component's codes."""

    def __post_init__(self) -> None:
        for field in fields(self):  # as mapped arrays are, so that one compiled kernel serves both
            getattr(self, field.name).flags.writeable = False

    @classmethod
    def empty(cls, width: int) -> Self:
        return cls(
            ids=np.empty(0, np.int64),
            starts=np.zeros(1, np.int32),
            vectors=np.empty((0, width), np.float32),
            codes=np.empty((0, width, TILE), np.uint8),
            low=np.zeros(width),
            step=np.ones(width),
            centres=np.empty((0, width), np.float32),
            moments=np.zeros((2, width)),
        )

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Map a written snapshot, read-only."""
        return cls(**mapped_arrays(folder, [field.name for field in fields(cls)]))

    def sketch(self, metric: Metric) -> Sketch:
        point = (metric.point - self.low) / self.step
        gain = np.sqrt(metric.weights) * self.step
        mean, variance = self.moments
        expected = gain**2 * ((point - mean) ** 2 + variance)
        used = np.flatnonzero(gain)
        columns = used[np.argsort(-expected[used])]
        padding = (0, -len(columns) % STRIDE)
        return Sketch(
            columns=np.pad(columns, padding),
            gain=np.pad(gain[columns], padding).astype(np.float32),
            offset=np.pad((gain * point)[columns], padding).astype(np.float32),
            slack=0.501 * float(np.linalg.norm(gain)),
        )

    def nearest_tiles(self, sketch: Sketch) -> Ids:
        """All tiles, likeliest first, so that the bound is tight from the start."""
        gaps = self.centres[:, sketch.columns] * sketch.gain - sketch.offset
        return np.argsort(np.einsum("ij,ij->i", gaps, gaps))


def mapped_arrays(folder: Path, names: Sequence[str]) -> dict[str, NDArray[Any]]:
    """The named arrays of a written snapshot, read-only. Raises DamagedSnapshot."""
    try:
        arrays = {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in names}
        expected = json.loads((folder / CHECKSUMS).read_bytes())
    except Exception as error:  # NumPy raises many kinds for a damaged header
        raise DamagedSnapshot(f"{folder.name} cannot be read: {error}") from error
    if checksums(folder) != expected:
        raise DamagedSnapshot(f"{folder.name} does not match its checksums")
    return arrays


def checksums(folder: Path) -> dict[str, int]:
    sums = {}
    for path in folder.glob("*.npy"):
        sums[path.name] = 0
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                sums[path.name] = zlib.crc32(chunk, sums[path.name])
    return sums
