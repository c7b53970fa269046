"""Which pictures may be copies of a new one: those with the nearest fingerprints, under any turn."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from retrieval.duplicates.hashing import (
    NOBODY,
    STEP,
    WIDTH,
    Codes,
    Tables,
    empty_tables,
    encode,
    link,
    nearest,
)
from retrieval.metric import Floats, Ids
from retrieval.scan.snapshot import mapped_arrays, seal


class Proposal(NamedTuple):
    id: int
    turn: int
    """The turn that makes the new picture lie like this one."""
    own_view: int
    other_view: int
    """Which spectra agreed: 0 for the whole picture, and 1 for the box inside its margins."""
    distance: float


class Proposals:
    """Not safe for concurrent calls."""

    def __init__(self, turns: Floats) -> None:
        """`turns` (8, WIDTH, WIDTH) give the spectrum of each turned picture from that of the upright one."""
        self._turns = turns
        self._tables = empty_tables(1024)
        self._used = 1

    @classmethod
    def read(cls, turns: Floats, folder: Path) -> Self:
        """Raises DamagedSnapshot."""
        proposals, arrays = cls(turns), mapped_arrays(folder, Tables._fields)
        proposals._tables = Tables(**{name: array.copy() for name, array in arrays.items()})
        proposals._used = 1 + int(np.count_nonzero(arrays["ids"]))
        return proposals

    def write(self, folder: Path) -> None:
        self._grow(0)  # This leaves no gap among the slots, and no trace of a removed picture.
        for name, array in self._tables._asdict().items():
            np.save(folder / f"{name}.npy", array)
        seal(folder)

    def add(self, ids: Ids, spectra: Floats) -> None:
        """Take in new pictures, with spectra of shape (n, 2, WIDTH)."""
        codes = encode(spectra)
        rows, views = np.nonzero(_distinct_views(codes))
        if self._used + len(rows) > len(self._tables.ids):
            self._grow(len(rows))
        self._append(ids[rows], views, codes[rows, views])

    def remove(self, ids: Ids) -> None:
        """Their slots stay in the chains, without an id, until the tables next grow."""
        held = self._tables.ids[: self._used]
        held[np.isin(held, ids)] = NOBODY

    def near(self, spectra: Floats, most: int) -> list[Proposal]:
        """The pictures that are within reach of one with these spectra (2, WIDTH), nearest first."""
        views = np.flatnonzero(_distinct_views(encode(spectra)))
        queries = encode(self._turns @ spectra[views].T).transpose(0, 2, 1).reshape(-1, WIDTH)
        proposals = []
        for slot, query, squared in nearest(self._tables, np.ascontiguousarray(queries), most).tolist():
            turn, view = divmod(query, len(views))
            id, other_view = int(self._tables.ids[slot]), int(self._tables.views[slot])
            proposals.append(Proposal(id, turn, view, other_view, squared**0.5 * STEP))
        return proposals

    def _grow(self, more: int) -> None:
        old = self._tables
        slots = np.flatnonzero(old.ids)
        self._tables, self._used = empty_tables((len(slots) + more) * 3 // 2 + 1024), 1
        self._append(old.ids[slots], old.views[slots], old.codes[slots])

    def _append(self, ids: Ids, views: NDArray[np.integer], codes: Codes) -> None:
        new = slice(self._used, self._used + len(ids))
        self._tables.ids[new], self._tables.views[new], self._tables.codes[new] = ids, views, codes
        link(self._tables, new.start, new.stop)
        self._used = new.stop


def _distinct_views(codes: Codes) -> NDArray[np.bool_]:
    """For codes (..., 2, WIDTH), which views count. The second is left out where it repeats the first."""
    distinct = np.ones(codes.shape[:-1], bool)
    distinct[..., 1] = (codes[..., 0, :] != codes[..., 1, :]).any(axis=-1)
    return distinct
