"""The keypoints of up to 65,536 images, sorted by word. A segment never changes."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.blocks import Allocate, Bytes, in_memory
from retrieval.compiled import compiled
from retrieval.matching.lanes import LANES
from retrieval.metric import Ids, Mask
from retrieval.scan.snapshot import DamagedSnapshot

WORDS = MOST_ROWS = 2**16

Stored = NDArray[Any]
"""An image's keypoints, with the fields `word` (uint16), `code` (uint32) and `place` (four bytes)."""


class Segment(NamedTuple):
    """Views of one block of bytes, which may be a mapped file. A keypoint takes ten of them."""

    ids: Ids
    """By row."""
    starts: NDArray[np.uint32]
    """The keypoints of a word lie from `starts[word]` up to `starts[word + 1]`."""
    codes: NDArray[np.uint32]
    """With `LANES` to spare, so that a scan may read past the last one."""
    places: NDArray[np.uint32]
    rows: NDArray[np.uint16]
    block: Bytes


def built(ids: Ids, images: Sequence[Stored], allocate: Allocate = in_memory) -> Segment:
    keypoints = np.frombuffer(b"".join(image.tobytes() for image in images), images[0].dtype)
    words, codes = keypoints["word"].copy(), keypoints["code"].copy()
    places = keypoints["place"].view(np.uint32)[:, 0].copy()
    rows = np.repeat(np.arange(len(ids), dtype=np.uint16), [len(image) for image in images])
    segment = _allocated(len(ids), len(keypoints), allocate)
    segment.ids[:] = ids
    segment.starts[1:] = np.bincount(words, minlength=WORDS).cumsum()
    _deal(words, codes, places, rows, segment)
    return _sealed(segment.block)


def merged(parts: Sequence[tuple[Segment, Mask]], allocate: Allocate = in_memory) -> Segment:
    """One segment that holds the marked rows of each part."""
    counts = np.zeros(WORDS, np.uint32)
    for part, kept in parts:
        _count(part, kept, counts)
    ids = np.concatenate([part.ids[kept] for part, kept in parts])
    segment = _allocated(len(ids), int(counts.sum()), allocate)
    segment.ids[:] = ids
    segment.starts[1:] = counts.cumsum()
    free, first_row = segment.starts[:-1].copy(), 0
    for part, kept in parts:
        _copy(part, np.where(kept, first_row + kept.cumsum() - 1, -1), segment, free)
        first_row += int(kept.sum())
    return _sealed(segment.block)


def checksum(segment: Segment) -> int:
    return zlib.crc32(segment.block.data)


def mapped(file: Path, expected_checksum: int) -> Segment:
    try:
        block = np.memmap(file, np.uint8, "r")
    except (OSError, ValueError) as error:
        raise DamagedSnapshot(f"{file.parent.name} cannot be read: {error}") from error
    if zlib.crc32(block.data) != expected_checksum:
        raise DamagedSnapshot(f"{file.parent.name} does not match its checksums")
    return _sealed(block)


def _layout(images: int, keypoints: int) -> list[np.dtype[Any]]:
    """The two counts, and then the arrays of a `Segment`."""
    sizes = ("<i8", 2), ("<i8", images), ("<u4", WORDS + 1), ("<u4", keypoints + LANES), ("<u4", keypoints)
    return [np.dtype((kind, (size,))) for kind, size in (*sizes, ("<u2", keypoints))]


def _allocated(images: int, keypoints: int, allocate: Allocate) -> Segment:
    block = allocate(sum(array.itemsize for array in _layout(images, keypoints)))
    block[:16].view("<i8")[:] = images, keypoints
    return _views(np.asarray(block))


def _views(block: Bytes) -> Segment:
    layout = _layout(*block[:16].view("<i8"))
    pieces = np.split(block, np.cumsum([array.itemsize for array in layout])[:-1])
    _, ids, starts, codes, places, rows = (p.view(a.base) for p, a in zip(pieces, layout, strict=True))
    return Segment(ids, starts, codes, places, rows, block)


def _sealed(block: Bytes) -> Segment:
    """Read-only as a mapped file is, so that one compiled kernel serves both."""
    block = np.asarray(block).view()
    block.flags.writeable = False
    return _views(block)


@compiled
def digests(segment: Segment) -> NDArray[np.uint64]:
    """By row, a sum that changes with any of its keypoints, and not with their order."""
    ids, starts, codes, places, rows, _ = segment
    sums = np.zeros(len(ids), np.uint64)
    for word in range(WORDS):
        for n in range(starts[word], starts[word + 1]):
            sums[rows[n]] += (np.uint64(codes[n]) << np.uint64(32) | places[n]) * np.uint64(2 * word + 1)
    return sums


@compiled
def _deal(
    words: NDArray[np.uint16],
    codes: NDArray[np.uint32],
    places: NDArray[np.uint32],
    rows: NDArray[np.uint16],
    into: Segment,
) -> None:
    _, starts, into_codes, into_places, into_rows, _ = into
    free = starts.copy()
    for n, word in enumerate(words):
        to = free[word]
        into_codes[to], into_places[to], into_rows[to] = codes[n], places[n], rows[n]
        free[word] += 1


@compiled
def _count(part: Segment, kept: Mask, counts: NDArray[np.uint32]) -> None:
    starts, rows = part.starts, part.rows
    for word in range(WORDS):
        for n in range(starts[word], starts[word + 1]):
            counts[word] += kept[rows[n]]


@compiled
def _copy(part: Segment, new_rows: Ids, into: Segment, free: NDArray[np.uint32]) -> None:
    _, starts, codes, places, rows, _ = part
    _, _, into_codes, into_places, into_rows, _ = into
    for word in range(WORDS):
        to = free[word]
        for n in range(starts[word], starts[word + 1]):
            if new_rows[rows[n]] >= 0:
                into_codes[to], into_places[to], into_rows[to] = codes[n], places[n], new_rows[rows[n]]
                to += 1
        free[word] = to
