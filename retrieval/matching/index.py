"""An inverted index of keypoints: the mapped segments of a snapshot, and small ones for what has changed since."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from retrieval.blocks import Allocate, in_file, in_memory
from retrieval.matching import segment
from retrieval.matching.neighbours import FARTHEST, Neighbours, scan
from retrieval.matching.probes import probes
from retrieval.matching.segment import MOST_ROWS, WORDS, Segment, Stored
from retrieval.metric import Floats, Ids, Mask
from retrieval.scan.snapshot import CHECKSUMS, DamagedSnapshot

GROWTH = 4
"""A segment joins the ones after it unless it is this many times their size, so that there are always few."""
WORDS_TRIED = 16
CODES_READ = 3000
"""By each keypoint of a query, in all. A few words, such as those of a plain corner, have far longer lists."""
LISTS_READ = 2
"""In a large index, it reads the codes of so many lists of the mean length instead."""
LEAST_READ = 1024
"""In each segment, so that a small and recent one is read in full."""
NEARER = 55
"""Neighbours must be so much nearer for each tenfold growth past a thousand images, since chance brings more."""
NARROWEST = 1 / 8
"""A search that allows only a share of the images reads that much further, down to this share."""


class Saved(NamedTuple):
    file: Path
    checksum: int


@dataclass(frozen=True, eq=False)
class KeypointIndex:
    """Keypoints by id. An index never changes, so any number of threads may search it."""

    segments: tuple[Segment, ...] = ()
    saved: tuple[Saved, ...] = ()
    """Where the first segments are mapped from."""
    holders: NDArray[np.int16] = field(default_factory=lambda: np.empty(0, np.int16))
    """By id, the segment with its present keypoints, or -1. Earlier segments may still hold its former ones."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Map a written snapshot, read-only."""
        try:
            checksums = json.loads((folder / CHECKSUMS).read_bytes())
            saved = tuple(Saved(folder / name, checksum) for name, checksum in checksums.items())
        except (OSError, ValueError, AttributeError) as error:
            raise DamagedSnapshot(f"{folder.name} cannot be read: {error}") from error
        segments = tuple(segment.mapped(*each) for each in saved)
        holders = np.full(max((each.ids.max(initial=0) + 1 for each in segments), default=0), -1, np.int16)
        for number, each in enumerate(segments):
            holders[each.ids] = number
        return cls(segments, saved, holders)

    def write(self, folder: Path) -> None:
        """Write a snapshot into an empty folder, in bounded memory. No removed image is kept."""
        checksums: dict[str, int] = {}
        for run in _runs([int(self._kept(number).sum()) for number in range(len(self.segments))]):
            file = folder / f"{len(checksums)}.segment"
            checksums[file.name] = self._write_as_one(run, file)
        (folder / CHECKSUMS).write_text(json.dumps(checksums))

    def _write_as_one(self, numbers: list[int], file: Path) -> int:
        """Returns the checksum. A segment that has not changed is shared with the former snapshot."""
        [first, *others] = numbers
        if others or not self._kept(first).all():
            parts = [(self.segments[number], self._kept(number)) for number in numbers]
            with file.open("w+b") as stream:
                return segment.checksum(segment.merged(parts, partial(in_file, stream)))
        if first < len(self.saved):
            with suppress(OSError):  # That snapshot may be gone, or the file system may have no links.
                file.hardlink_to(self.saved[first].file)
                return self.saved[first].checksum
        file.write_bytes(self.segments[first].block.data)
        return segment.checksum(self.segments[first])

    def updated(self, ids: Ids, images: Sequence[Stored], allocate: Allocate = in_memory) -> Self:
        """This index with up to MOST_ROWS images added or replaced."""
        if not len(ids):
            return self
        holders = np.pad(self.holders, (0, max(0, ids.max() + 1 - len(self.holders))), constant_values=-1)
        holders[ids] = len(self.segments)
        segments = (*self.segments, segment.built(ids, images, allocate))
        first = len(self.saved) + _runs([len(each.ids) for each in segments[len(self.saved) :]])[-1][0]
        if first < len(self.segments):
            parts = [(segments[n], holders[segments[n].ids] == n) for n in range(first, len(segments))]
            segments = (*segments[:first], segment.merged(parts, allocate))
            holders[segments[first].ids] = first
        return type(self)(segments, self.saved, holders)

    def without(self, ids: Ids) -> Self:
        holders = self.holders.copy()
        holders[ids[ids < len(holders)]] = -1
        return type(self)(self.segments, self.saved, holders)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.holders >= 0))

    @property
    def ids(self) -> Ids:
        return np.flatnonzero(self.holders >= 0)

    def digests(self) -> NDArray[np.uint64]:
        """By id, a number that changes with any of the image's keypoints."""
        digests = np.zeros(len(self.holders), np.uint64)
        for each in self.segments:  # An image's present keypoints come last.
            digests[each.ids] = segment.digests(each)
        return digests

    @property
    def recent_rows(self) -> int:
        """Images that are not in the snapshot."""
        return sum(len(each.ids) for each in self.segments[len(self.saved) :])

    @property
    def stale_rows(self) -> int:
        """Images in the snapshot that were replaced or removed since."""
        return sum(int((~self._kept(number)).sum()) for number in range(len(self.saved)))

    @property
    def resident_bytes(self) -> int:
        return sum(each.block.nbytes for each in self.segments) + self.holders.nbytes

    def search(
        self, vectors: Floats, centres: Floats, spreads: Floats, most: int, allowed: Mask | None = None
    ) -> Neighbours:
        """Up to `most` stored keypoints near each vector. `allowed` is by id, and ids past its end are left out."""
        probed = probes(vectors, centres, spreads, WORDS_TRIED)
        total = sum(len(each.codes) for each in self.segments)
        found = Neighbours.empty(
            len(vectors), most, round(FARTHEST - NEARER * np.log10(1 + len(self) / 1000))
        )
        if allowed is not None:
            allowed = np.pad(allowed, (0, max(0, len(self.holders) - len(allowed))))
        for number, each in enumerate(self.segments):
            rows = self._kept(number) if allowed is None else self._kept(number) & allowed[each.ids]
            if rows.any():
                budget = max(LEAST_READ, len(each.codes) * max(CODES_READ / total, LISTS_READ / WORDS))
                scan(each, rows, probed, int(budget / max(rows.mean(), NARROWEST)), found)
        return found

    def _kept(self, number: int) -> Mask:
        """By row of a segment, whether it is its image's present one."""
        kept: Mask = self.holders[self.segments[number].ids] == number
        return kept


def _runs(sizes: Sequence[int]) -> list[list[int]]:
    """The numbers of the segments that are not empty, grouped into those that should become one."""
    runs: list[list[int]] = []
    for number in np.flatnonzero(sizes).tolist():
        runs.append([number])
        while len(runs) > 1:
            earlier, later = (sum(sizes[n] for n in run) for run in runs[-2:])
            if earlier >= GROWTH * later or earlier + later > MOST_ROWS:
                break
            runs[-2:] = [runs[-2] + runs[-1]]
    return runs
