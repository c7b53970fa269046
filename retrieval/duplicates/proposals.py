"""Which pictures may be copies of a new one: the nearest fingerprints, by multi-probe hashing (Lv et al., 2007)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.compiled import compiled
from retrieval.metric import Floats, Ids

Codes = NDArray[np.int16]
Slots = NDArray[np.int32]

WIDTH = 64
STEP = 1 / 1024
REACH = 0.7
"""The greatest Euclidean distance between the spectra of two pictures that are worth comparing."""

TABLES, BITS, DOUBTFUL_BITS = 8, 22, 4
"""A key holds the sides of BITS random planes. A search tries both sides of the planes nearest to it."""
PLANES = np.random.RandomState(0).choice(np.array([-1, 1], np.int16), (TABLES * BITS, WIDTH))
PLANES[:, 48:] = 0  # A crop moves the last values of a spectrum most.

LONGEST_WALK = 4096
"""A search reads only this many of a bucket's newest entries, so a crowd of look-alikes has a bounded cost."""
NOBODY = 0
"""Slot 0 is never used, so that zeroed memory is an empty table."""


class Proposal(NamedTuple):
    id: int
    turn: int
    """The turn that makes the new picture lie like this one."""
    own_view: int
    other_view: int
    """Which spectra agreed: 0 for the whole picture, and 1 for the box inside its margins."""
    distance: float


class Tables(NamedTuple):
    """One slot for each spectrum, in chains by bucket."""

    ids: Ids
    views: NDArray[np.int8]
    codes: Codes
    links: Slots
    """(slots, TABLES): the next older slot in the same bucket."""
    heads: Slots
    """(TABLES, buckets): the newest slot in each bucket."""


class Proposals:
    """Not safe for concurrent calls."""

    def __init__(self, turns: Floats) -> None:
        """`turns` (8, WIDTH, WIDTH) give the spectrum of each turned picture from that of the upright one."""
        self._turns = turns
        self._tables = _empty_tables(1024)
        self._used = 1

    def add(self, ids: Ids, spectra: Floats) -> None:
        """Take in new pictures, with spectra of shape (n, 2, WIDTH)."""
        codes = _encode(spectra)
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
        views = np.flatnonzero(_distinct_views(_encode(spectra)))
        queries = _encode(self._turns @ spectra[views].T).transpose(0, 2, 1).reshape(-1, WIDTH)
        proposals = []
        for slot, query, squared in _nearest(self._tables, np.ascontiguousarray(queries), most).tolist():
            turn, view = divmod(query, len(views))
            id, other_view = int(self._tables.ids[slot]), int(self._tables.views[slot])
            proposals.append(Proposal(id, turn, view, other_view, squared**0.5 * STEP))
        return proposals

    def _grow(self, more: int) -> None:
        old = self._tables
        slots = np.flatnonzero(old.ids)
        self._tables, self._used = _empty_tables((len(slots) + more) * 3 // 2 + 1024), 1
        self._append(old.ids[slots], old.views[slots], old.codes[slots])

    def _append(self, ids: Ids, views: NDArray[np.integer], codes: Codes) -> None:
        new = slice(self._used, self._used + len(ids))
        self._tables.ids[new], self._tables.views[new], self._tables.codes[new] = ids, views, codes
        _link(self._tables, new.start, new.stop)
        self._used = new.stop


def _empty_tables(slots: int) -> Tables:
    return Tables(
        np.zeros(slots, np.int64),
        np.zeros(slots, np.int8),
        np.zeros((slots, WIDTH), np.int16),
        np.zeros((slots, TABLES), np.int32),
        np.zeros((TABLES, 1 << slots.bit_length()), np.int32),
    )


def _encode(spectra: Floats) -> Codes:
    """The range is limited so that a squared distance fits in 32 bits."""
    return np.asarray(np.rint(spectra.clip(-2.5, 2.5) / STEP), np.int16)


def _distinct_views(codes: Codes) -> NDArray[np.bool_]:
    """For codes (..., 2, WIDTH), which views count. The second is left out where it repeats the first."""
    distinct = np.ones(codes.shape[:-1], bool)
    distinct[..., 1] = (codes[..., 0, :] != codes[..., 1, :]).any(axis=-1)
    return distinct


@compiled
def _sides(code: Codes, table: int, sides: Slots) -> int:
    """A table's key. `sides` receives how far the code lies from each of its planes."""
    key = 0
    for bit in range(BITS):
        side = np.int32(0)
        for k in range(WIDTH):
            side = np.int32(side + np.int32(PLANES[table * BITS + bit, k]) * np.int32(code[k]))
        key |= int(side > 0) << bit
        sides[bit] = abs(side)
    return key


@compiled
def _bucket(key: int, buckets: int) -> int:
    return (key * 0x9E3779B1 >> BITS) & (buckets - 1)


@compiled
def _link(tables: Tables, start: int, stop: int) -> None:
    sides = np.empty(BITS, np.int32)
    for slot in range(start, stop):
        for table in range(TABLES):
            bucket = _bucket(_sides(tables.codes[slot], table, sides), tables.heads.shape[1])
            tables.links[slot, table] = tables.heads[table, bucket]
            tables.heads[table, bucket] = slot


@compiled
def _first_slots(heads: Slots, code: Codes) -> Slots:
    """Shape (TABLES, probes): where each chain starts that a search must walk."""
    first = np.empty((TABLES, 1 << DOUBTFUL_BITS), np.int32)
    sides = np.empty(BITS, np.int32)
    for table in range(TABLES):
        key, doubtful, flips = _sides(code, table, sides), 0, 0
        for _ in range(DOUBTFUL_BITS):
            bit = int(sides.argmin())
            doubtful |= 1 << bit
            sides[bit] = np.iinfo(np.int32).max
        for probe in range(1 << DOUBTFUL_BITS):
            first[table, probe] = heads[table, _bucket(key ^ flips, heads.shape[1])]
            flips = (flips - doubtful) & doubtful  # This steps to the next subset of the doubtful bits.
    return first


@compiled
def _nearest(tables: Tables, queries: Codes, most: int) -> Ids:
    """Rows of (slot, query, squared distance) for the nearest pictures, each picture once."""
    ids, _, codes, links, heads = tables
    reach = int((REACH / STEP) ** 2)
    best = np.zeros((most, 3), np.int64)
    distances = best[:, 2]
    distances[:] = reach
    farthest = 0
    for query in range(len(queries)):
        # A picture may fit in several ways. The whole, upright one, which comes first, is favoured.
        handicap = 0 if query == 0 else reach // 50
        for (table, _), slot in np.ndenumerate(_first_slots(heads, queries[query])):
            for _ in range(LONGEST_WALK):
                if slot == NOBODY:
                    break
                total = np.int32(0)
                for k in range(WIDTH):
                    difference = np.int32(np.int16(codes[slot, k] - queries[query, k]))
                    total = np.int32(total + difference * difference)
                if total + handicap < distances[farthest] and ids[slot] != NOBODY:
                    place = farthest
                    for other in range(most):
                        if ids[best[other, 0]] == ids[slot]:
                            place = other
                    if total + handicap < distances[place]:
                        best[place, 0], best[place, 1], distances[place] = slot, query, total + handicap
                        farthest = int(distances.argmax())
                slot = links[slot, table]
    return best[np.argsort(distances)[: (distances < reach).sum()]]
