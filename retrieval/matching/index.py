"""An inverted index of keypoints: the mapped segments of a snapshot, and small ones for what has changed since."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from retrieval.matching import segment
from retrieval.matching.neighbours import Neighbours, scan
from retrieval.matching.probes import probes
from retrieval.matching.segment import MOST_ROWS, Bytes, Segment, Stored
from retrieval.metric import Floats, Ids, Mask
from retrieval.scan.snapshot import CHECKSUMS, DamagedSnapshot

GROWTH = 4
"""A segment joins the ones after it unless it is this many times their size, so that there are always few."""
EFFORT = ((20_000, 16, 0.30), (200_000, 10, 0.24), (np.inf, 6, 0.21))
"""Up to each number of images: the words to look in for each keypoint, and the share of bits that may differ."""


class Saved(NamedTuple):
    file: Path
    checksum: int


@dataclass(frozen=True, eq=False)
class KeypointIndex:
    """Keypoints by id. An index never changes, so any number of threads may search it."""

    segments: tuple[Segment, ...] = ()
    saved: tuple[Saved, ...] = ()
    """Where the first segments are mapped from. The others are in memory."""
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
        return cls._over([segment.mapped(*each) for each in saved], saved)

    @classmethod
    def _over(cls, segments: Sequence[Segment], saved: Sequence[Saved]) -> Self:
        holders = np.full(max((each.ids.max(initial=0) + 1 for each in segments), default=0), -1, np.int16)
        for number, each in enumerate(segments):
            holders[each.ids] = number
        return cls(tuple(segments), tuple(saved), holders)

    def written(self, folder: Path) -> Self:
        """Write a snapshot into an empty folder, and map it. Memory stays bounded, and no removed image is kept."""
        segments: list[Segment] = []
        saved: list[Saved] = []
        for run in _runs([int(self._kept(number).sum()) for number in range(len(self.segments))]):
            file = folder / f"{len(saved)}.segment"
            if len(run) == 1 and run[0] < len(self.saved) and self._kept(run[0]).all():
                segments.append(self.segments[run[0]])
                saved.append(Saved(file, self.saved[run[0]].checksum))
                _share(self.saved[run[0]].file, self.segments[run[0]], file)
            else:
                parts = [(self.segments[number], self._kept(number)) for number in run]
                segments.append(segment.merged(parts, lambda size: _reserved(file, size)))  # noqa: B023
                saved.append(Saved(file, segment.checksum(segments[-1])))
        (folder / CHECKSUMS).write_text(json.dumps({file.name: checksum for file, checksum in saved}))
        return self._over(segments, saved)

    def updated(self, ids: Ids, images: Sequence[Stored]) -> Self:
        """This index with up to MOST_ROWS images added or replaced. They stay in memory until it is `written`."""
        if not len(ids):
            return self
        holders = np.pad(self.holders, (0, max(0, ids.max() + 1 - len(self.holders))), constant_values=-1)
        holders[ids] = len(self.segments)
        segments = (*self.segments, segment.built(ids, images))
        first = len(self.saved) + _runs([len(each.ids) for each in segments[len(self.saved) :]])[-1][0]
        if first < len(self.segments):
            parts = [(segments[n], holders[segments[n].ids] == n) for n in range(first, len(segments))]
            segments = (*segments[:first], segment.merged(parts))
            holders[segments[first].ids] = first
        return type(self)(segments, self.saved, holders)

    def without(self, ids: Ids) -> Self:
        holders = self.holders.copy()
        holders[ids[ids < len(holders)]] = -1
        return type(self)(self.segments, self.saved, holders)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.holders >= 0))

    @property
    def recent_rows(self) -> int:
        """Images that are held in memory."""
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
        size = len(self)
        words, tolerance = next(effort for limit, *effort in EFFORT if size <= limit)
        probed = probes(vectors, centres, spreads, int(words))
        found = Neighbours.empty(len(vectors), most)
        if allowed is not None:
            allowed = np.pad(allowed, (0, max(0, len(self.holders) - len(allowed))))
        for number, each in enumerate(self.segments):
            rows = self._kept(number) if allowed is None else self._kept(number) & allowed[each.ids]
            if rows.any():
                scan(each, rows, probed, tolerance, found)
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


def _reserved(file: Path, size: int) -> Bytes:
    """A mapped file of zeros. They are written out, since a full disk would otherwise kill the process later."""
    with file.open("wb") as stream:
        for start in range(0, size, 1 << 20):
            stream.write(bytes(min(1 << 20, size - start)))
    return np.memmap(file, np.uint8, "r+")


def _share(source: Path, unchanged: Segment, file: Path) -> None:
    try:
        file.hardlink_to(source)
    except OSError:  # the former snapshot is gone, or the file system has no links
        file.write_bytes(unchanged.block.data)
