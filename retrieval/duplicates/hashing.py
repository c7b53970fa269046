"""Hash tables in which near spectra share buckets, searched with several probes each (Lv et al., 2007)."""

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

LONGEST_WALK = 2048
"""A search reads only this many of a table's entries, newest first, so that a crowd has a bounded cost."""
NOBODY = 0
"""Slot 0 is never used, so that zeroed memory is an empty table."""


class Tables(NamedTuple):
    """One slot for each spectrum, in chains by bucket."""

    ids: Ids
    views: NDArray[np.int8]
    codes: Codes
    links: Slots
    """(slots, TABLES): the next older slot in the same bucket."""
    heads: Slots
    """(TABLES, buckets): the newest slot in each bucket."""


def empty_tables(slots: int) -> Tables:
    return Tables(
        np.zeros(slots, np.int64),
        np.zeros(slots, np.int8),
        np.zeros((slots, WIDTH), np.int16),
        np.zeros((slots, TABLES), np.int32),
        np.zeros((TABLES, 1 << slots.bit_length()), np.int32),
    )


def encode(spectra: Floats) -> Codes:
    """The range is limited so that a squared distance fits in 32 bits."""
    return np.asarray(np.rint(spectra.clip(-2.5, 2.5) / STEP), np.int16)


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
def link(tables: Tables, start: int, stop: int) -> None:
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
def _squared_distance(codes: Codes, slot: int, query: Codes) -> int:
    total = np.int32(0)
    for k in range(WIDTH):
        difference = np.int32(np.int16(codes[slot, k] - query[k]))
        total = np.int32(total + difference * difference)
    return int(total)


@compiled
def _keep(best: Ids, ids: Ids, slot: int, query: int, distance: int) -> None:
    """Put a find in the place of the same picture's earlier one, or else of the farthest, if it is nearer."""
    place = best[:, 2].argmax()
    for other in range(len(best)):
        if ids[best[other, 0]] == ids[slot]:
            place = np.intp(other)
    if distance < best[place, 2]:
        best[place, 0], best[place, 1], best[place, 2] = slot, query, distance


@compiled
def nearest(tables: Tables, queries: Codes, most: int) -> Ids:
    """Rows of (slot, query, squared distance) for the nearest pictures within reach, each picture once."""
    ids, _, codes, links, heads = tables
    reach = farthest = int((REACH / STEP) ** 2)
    best = np.zeros((most, 3), np.int64)
    best[:, 2] = reach
    for query, code in enumerate(queries):
        # A picture may fit in several ways. The whole, upright one, which comes first, is favoured.
        handicap = 0 if query == 0 else reach // 50
        for table, first_slots in enumerate(_first_slots(heads, code)):
            walked = 0
            for slot in first_slots:
                while slot != NOBODY and walked < LONGEST_WALK:
                    distance = _squared_distance(codes, slot, code) + handicap
                    if distance < farthest and ids[slot] != NOBODY:
                        _keep(best, ids, slot, query, distance)
                        farthest = best[:, 2].max()
                    slot = links[slot, table]
                    walked += 1
    found = best[best[:, 2] < reach]
    return np.asarray(found[np.argsort(found[:, 2])])
