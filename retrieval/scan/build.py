"""Writing a snapshot, a tile at a time."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.format import write_array_header_1_0
from numpy.typing import NDArray

from retrieval.metric import Doubles, Floats, Ids
from retrieval.scan.arrange import principal_axes, similar_together
from retrieval.scan.kernel import TILE
from retrieval.scan.snapshot import CHECKSUMS, checksums

Fetch = Callable[[Ids], Floats]
SAMPLE = 8192


def write_snapshot(folder: Path, ids: Ids, fetch: Fetch, weights: Doubles, mean: Doubles) -> None:
    """Write the vectors of the ascending `ids`, arranged to suit searches with about these weights.

    A missing value is coded as the reference `mean`. Images lie farther from any point on average than their
    mean does, so such a code never overstates the distance, and the scan stays exact.
    """

    def filled(vectors: Floats) -> Floats:
        return np.where(np.isnan(vectors), mean.astype(np.float32), vectors)

    sample = filled(fetch(ids[:: 1 + len(ids) // SAMPLE]))
    scale = np.sqrt(weights).astype(np.float32)
    axes = scale[:, None] * principal_axes(sample * scale)
    digests, points, low, high = _survey(_by_tile(ids, fetch), filled, axes)
    _, firsts, kinds = np.unique(digests, return_index=True, return_inverse=True)
    order = similar_together(points[firsts])
    rows = np.argsort(order)[kinds]
    step = np.maximum(high - low, 1e-6) / 255

    def encode(vectors: Floats) -> NDArray[np.uint8]:
        return np.asarray(np.rint((filled(vectors) - low) / step), np.uint8)

    tiles, width = -(-len(order) // TILE), len(weights)
    centres = np.empty((tiles, width), np.float32)
    with (
        _array_file(folder / "vectors.npy", "<f4", (tiles * TILE, width)) as vectors,
        _array_file(folder / "codes.npy", "|u1", (tiles, width, TILE)) as codes,
    ):
        for tile, fetched in enumerate(_by_tile(ids[firsts[order]], fetch)):
            padded = np.pad(fetched, ((0, TILE - len(fetched)), (0, 0)), mode="edge")
            coded = encode(padded)
            vectors.write(padded.data)
            codes.write(coded.T.tobytes())
            centres[tile] = coded.mean(axis=0)
    coded_sample = encode(sample)
    small: dict[str, NDArray[Any]] = {
        "ids": ids[np.argsort(rows, kind="stable")],
        "starts": np.cumsum(np.bincount(rows + 1, minlength=tiles * TILE + 1), dtype=np.int32),
        "low": low.astype(np.float64),
        "step": step.astype(np.float64),
        "centres": centres,
        "moments": np.array([coded_sample.mean(axis=0), coded_sample.var(axis=0)]),
    }
    for name, array in small.items():
        np.save(folder / f"{name}.npy", array)
    (folder / CHECKSUMS).write_text(json.dumps(checksums(folder)))


def _survey(
    tiles: Iterator[Floats], filled: Callable[[Floats], Floats], axes: Floats
) -> tuple[NDArray[np.bytes_], Floats, Floats, Floats]:
    """Each vector's digest and its place along the axes, and the least and greatest of each component."""
    digests, points, extremes = [], [], []
    for vectors in tiles:
        digests.append(np.array([hashlib.sha256(row).digest() for row in vectors]))
        known = filled(vectors)
        points.append(known @ axes)
        extremes += [known.min(axis=0), known.max(axis=0)]
    return np.concatenate(digests), np.concatenate(points), np.min(extremes, axis=0), np.max(extremes, axis=0)


@contextmanager
def _array_file(path: Path, dtype: str, shape: tuple[int, ...]) -> Iterator[BinaryIO]:
    """An .npy file to append to. Writing to a mapped one would kill the process when the disk is full."""
    with path.open("wb") as file:
        write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
        yield file


def _by_tile(ids: Ids, fetch: Fetch) -> Iterator[Floats]:
    return (fetch(ids[start : start + TILE]) for start in range(0, len(ids), TILE))
