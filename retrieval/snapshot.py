"""The immutable bulk of an index: a byte for each value to scan, and the floats to settle close calls."""

import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import NDArray

from retrieval.arrange import principal_axes, similar_together
from retrieval.metric import Doubles, Floats, Ids, Metric
from retrieval.scan import STRIDE, TILE, Sketch

SAMPLE = 8192
CHECKSUMS = "checksums.json"


class DamagedSnapshot(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Snapshot:
    ids: Ids
    """Of each row, padded to whole tiles with 0, which is no image's id."""
    vectors: Floats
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
        try:
            arrays = {
                f.name: np.asarray(np.load(folder / f"{f.name}.npy", mmap_mode="r")) for f in fields(cls)
            }
            expected = json.loads((folder / CHECKSUMS).read_bytes())
        except Exception as error:  # NumPy raises many kinds for a damaged header
            raise DamagedSnapshot(f"{folder.name} cannot be read: {error}") from error
        if _checksums(folder) != expected:
            raise DamagedSnapshot(f"{folder.name} does not match its checksums")
        return cls(**arrays)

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


def write_snapshot(folder: Path, ids: Ids, fetch: Callable[[Ids], Floats], weights: Doubles) -> None:
    """Write the vectors of `ids`, a tile at a time, arranged to suit searches with about these weights."""

    def known(chosen: Ids) -> Floats:
        return np.nan_to_num(fetch(chosen), copy=False)

    starts = range(0, len(ids), TILE)
    sample = known(ids[:: 1 + len(ids) // SAMPLE])
    scale = np.sqrt(weights).astype(np.float32)
    axes = scale[:, None] * principal_axes(sample * scale)
    projected, extremes = [], []
    for start in starts:
        rows = known(ids[start : start + TILE])
        projected.append(rows @ axes)
        extremes += [rows.min(axis=0), rows.max(axis=0)]
    ids = ids[similar_together(np.concatenate(projected))]
    low = np.min(extremes, axis=0)
    step = np.maximum(np.max(extremes, axis=0) - low, 1e-6) / 255

    def encode(vectors: Floats) -> NDArray[np.uint8]:
        return np.asarray(np.rint((np.nan_to_num(vectors) - low) / step), np.uint8)

    width = len(weights)
    vectors = open_memmap(folder / "vectors.npy", "w+", np.float32, (len(starts) * TILE, width))
    codes = open_memmap(folder / "codes.npy", "w+", np.uint8, (len(starts), width, TILE))
    centres = np.empty((len(starts), width), np.float32)
    for tile, start in enumerate(starts):
        rows = fetch(ids[start : start + TILE])
        rows = np.pad(rows, ((0, TILE - len(rows)), (0, 0)), mode="edge")
        vectors[start : start + TILE] = rows
        codes[tile] = encode(rows).T
        centres[tile] = codes[tile].mean(axis=1)
    coded = encode(sample)
    small: dict[str, NDArray[Any]] = {
        "ids": np.pad(ids, (0, -len(ids) % TILE)),
        "low": low.astype(np.float64),
        "step": step.astype(np.float64),
        "centres": centres,
        "moments": np.array([coded.mean(axis=0), coded.var(axis=0)]),
    }
    for name, array in small.items():
        np.save(folder / f"{name}.npy", array)
    (folder / CHECKSUMS).write_text(json.dumps(_checksums(folder)))


def _checksums(folder: Path) -> dict[str, int]:
    sums = {}
    for path in folder.glob("*.npy"):
        sums[path.name] = 0
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                sums[path.name] = zlib.crc32(chunk, sums[path.name])
    return sums
