"""Writing a snapshot, a tile at a time."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib.format import write_array_header_1_0
from numpy.typing import NDArray

from retrieval.compiled import compiled
from retrieval.metric import Doubles, Floats, Ids
from retrieval.outliers import bulk_of, directions, lengths
from retrieval.scan.arrange import principal_axes, similar_together
from retrieval.scan.sketch import LOW, MEAN, STEP, TILE, VARIANCE
from retrieval.scan.snapshot import seal
from retrieval.scan.spool import Spool

Chunk = tuple[Ids, Floats]
"""Some images, and their vectors."""
SAMPLE = 2048
SURVEYED_AT_ONCE = 256
WRITTEN_AT_ONCE = 32 << 20
"""Linux caches a file in huge pages only if it is written in large pieces, and the scan is faster on those."""


def write_snapshot(
    folder: Path, chunks: Iterable[Chunk], weights: Doubles, mean: Doubles, *, by_direction: bool = False
) -> None:
    """Write the vectors of distinct images, arranged to suit searches with about these weights.

    A missing value is coded as the reference `mean`. Images lie farther from any point on average than their
    mean does, so such a code never overstates the distance, and the scan stays exact.
    """

    def as_points(vectors: Floats) -> Doubles:
        return directions(vectors) if by_direction else _filled(vectors, mean)

    with tempfile.TemporaryFile(dir=folder) as file:
        spool = Spool(file, len(weights))
        ids, firsts, kinds = _take_in(chunks, spool)
        scale = np.sqrt(weights)
        tiles = _arrange(len(firsts), lambda some: as_points(spool.read(firsts[some])) * scale)
        rows_of_tiles = spool.read_each([firsts[tile] for tile in tiles])
        _write_tiles(folder, rows_of_tiles, len(tiles), len(weights), as_points)

    rows_of_kinds = np.empty(len(firsts), np.int64)
    for number, tile in enumerate(tiles):
        rows_of_kinds[tile] = number * TILE + np.arange(len(tile))
    rows = rows_of_kinds[kinds]
    np.save(folder / "ids.npy", ids[np.lexsort((ids, rows))])
    np.save(
        folder / "starts.npy",
        np.cumsum(np.bincount(rows + 1, minlength=len(tiles) * TILE + 1), dtype=np.int32),
    )
    seal(folder)


def _take_in(chunks: Iterable[Chunk], spool: Spool) -> tuple[Ids, Ids, Ids]:
    """The ids; the spool's first row of each distinct vector; and which of those each image has."""
    ids, digests = bytearray(), bytearray()
    for some_ids, vectors in chunks:
        spool.append(vectors)
        ids += some_ids.astype(np.int64).tobytes()
        digests += b"".join([hashlib.sha256(row).digest()[:16] for row in np.ascontiguousarray(vectors)])
    _, firsts, kinds = np.unique(np.frombuffer(digests, "S16"), return_index=True, return_inverse=True)
    in_spool_order = np.sort(firsts)
    return np.frombuffer(ids, np.int64), in_spool_order, np.searchsorted(in_spool_order, firsts)[kinds]


def _arrange(count: int, read: Callable[[Ids], Doubles]) -> list[Ids]:
    """Share the rows out among tiles. Wild ones get tiles of their own, as they would coarsen the others' codes."""
    if not count:
        return []
    sample = read(np.arange(0, count, 1 + count // SAMPLE))
    bulk = bulk_of(sample)
    unit = bulk.radius or 1.0
    usual_sample = (sample[bulk.holds(sample)] - bulk.centre) / unit
    axes = principal_axes(usual_sample)
    # The order need only be rough, so a byte for each axis will do. Floats would be a gigabyte for ten million.
    axes *= 127 / (unit * (np.abs(usual_sample @ axes).max(initial=0) or 1.0))

    points, distances = np.empty((count, axes.shape[1]), np.int8), np.empty(count)
    for rows in _pieces(np.arange(count), SURVEYED_AT_ONCE):
        offsets = read(rows) - bulk.centre
        distances[rows] = lengths(offsets)
        points[rows] = np.clip(offsets @ axes, -127, 127).round()
    usual = similar_together(points, np.flatnonzero(distances <= bulk.radius))
    wild = np.flatnonzero(distances > bulk.radius)
    return [*_pieces(usual, TILE), *_pieces(wild[np.argsort(distances[wild])], TILE)]


def _write_tiles(
    folder: Path, tiles: Iterable[Floats], count: int, width: int, as_points: Callable[[Floats], Doubles]
) -> None:
    with (
        _array_file(folder / "vectors.npy", "<f4", (count * TILE, width)) as vectors,
        _array_file(folder / "codes.npy", "|u1", (count, width, TILE)) as codes,
        _array_file(folder / "summaries.npy", "<f8", (count, 4, width)) as summaries,
    ):
        for tile in tiles:
            coded, summary = _encode(as_points(tile))
            vectors.write(tile.data)
            vectors.write(bytes(4 * width * (TILE - len(tile))))
            codes.write(np.pad(coded, ((0, TILE - len(tile)), (0, 0)), mode="edge").T.tobytes())
            summaries.write(summary.data)


@compiled
def _encode(points: Doubles) -> tuple[NDArray[np.uint8], Doubles]:
    """The codes of a tile's rows, and their summary."""
    count, width = points.shape
    low, high, total = points[0].copy(), points[0].copy(), np.zeros(width)
    for row in range(count):
        for k in range(width):
            value = points[row, k]
            low[k] = value if value < low[k] else low[k]
            high[k] = value if value > high[k] else high[k]
            total[k] += value - points[0, k]
    mean, squares = points[0] + total / count, np.zeros(width)
    per_step = np.where(high > low, 255 / (high - low), 0.0)
    codes = np.empty((count, width), np.uint8)
    for row in range(count):
        for k in range(width):
            codes[row, k] = np.int32((points[row, k] - low[k]) * per_step[k] + 0.5)
            squares[k] += (points[row, k] - mean[k]) ** 2
    summary = np.empty((4, width))
    for k in range(width):
        summary[LOW, k], summary[STEP, k] = low[k], (high[k] - low[k]) / 255
        summary[MEAN, k], summary[VARIANCE, k] = mean[k], squares[k] / count
    return codes, summary


def _filled(vectors: Floats, mean: Doubles) -> Doubles:
    points = vectors.astype(np.float64)
    np.copyto(points, mean, where=np.isnan(vectors))
    return points


@contextmanager
def _array_file(path: Path, dtype: str, shape: Sequence[int]) -> Iterator[BinaryIO]:
    """An .npy file to append to. Writing to a mapped one would kill the process when the disk is full."""
    with path.open("wb", buffering=WRITTEN_AT_ONCE) as file:
        write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
        yield file


def _pieces(rows: Ids, size: int) -> list[Ids]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
