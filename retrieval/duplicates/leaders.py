"""Leader clustering (Hartigan, 1975) of fingerprints, through multi-probe hashing (Lv et al., 2007).

In order of id, each image follows the first leader that it matches, or becomes a leader. Members are never
compared with each other, so groups cannot chain, and a group of any size is one entry in the hash tables.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.compiled import compiled
from retrieval.metric import Floats, Ids

Codes = NDArray[np.int8]
Slots = NDArray[np.int32]

WIDTH = 64
THRESHOLD = 0.5
"""The greatest Euclidean distance between the fingerprints of a member and its leader."""
STEP = 1 / 48
REACH = int((THRESHOLD / STEP) ** 2)

TABLES, BITS, DOUBTFUL_BITS = 5, 24, 4
"""A key holds the sides of BITS random planes. A search tries both sides of the planes nearest to it."""
PLANES = np.random.RandomState(0).choice(np.array([-1, 1], np.int8), (TABLES * BITS, WIDTH))
PLANES[:, 48:] = 0  # a crop moves the last values of a fingerprint most

NOBODY = 0
"""Slot 0 is never used, so that zeroed memory is an empty table."""
MOST_NEW_LEADERS = 128
"""Past this many, looking an image up again is cheaper than comparing it with each."""


class Store(NamedTuple):
    """Images by slot, and hash chains of those that lead."""

    ids: Ids
    codes: Codes
    leaders: Slots
    """The slot that each follows: its own if it leads, NOBODY if it is new or removed."""
    heads: Slots
    """(TABLES, buckets): the first leader in each bucket."""
    links: Slots
    """(slots, TABLES): the next leader in the same bucket."""


def empty_store(capacity: int) -> Store:
    return Store(
        np.zeros(capacity, np.int64),
        np.zeros((capacity, WIDTH), np.int8),
        np.zeros(capacity, np.int32),
        np.zeros((TABLES, 2 << capacity.bit_length()), np.int32),
        np.zeros((capacity, TABLES), np.int32),
    )


def encode(prints: Floats) -> Codes:
    steps = prints * np.float32(1 / STEP)
    np.rint(steps, out=steps).clip(-127, 127, out=steps)
    return steps.astype(np.int8)


@compiled
def _is_near(codes: Codes, a: int, b: int) -> bool:
    total = np.int32(0)
    for k in range(WIDTH):
        difference = np.int32(codes[a, k]) - np.int32(codes[b, k])
        total = np.int32(total + difference * difference)
    return bool(total <= REACH)


@compiled
def _hash(code: Codes) -> Ids:
    """Shape (TABLES, 2): each table's key, and a mask of its doubtful bits."""
    hashed = np.zeros((TABLES, 2), np.int64)
    margins = np.empty(BITS, np.int32)
    for table in range(TABLES):
        for bit in range(BITS):
            side = np.int32(0)
            for k in range(WIDTH):
                side = np.int32(side + PLANES[table * BITS + bit, k] * code[k])
            hashed[table, 0] |= int(side > 0) << bit
            margins[bit] = abs(side) * BITS + bit
        for bit in range(BITS):
            nearer = np.int32(0)
            for other in range(BITS):
                nearer = np.int32(nearer + (margins[other] < margins[bit]))
            hashed[table, 1] |= int(nearer < DOUBTFUL_BITS) << bit
    return hashed


@compiled
def _bucket(key: int, buckets: int) -> int:
    return (key * 0x9E3779B1 >> BITS) & (buckets - 1)


@compiled
def _probes_reach(hashed: Ids, other: Ids) -> bool:
    """Whether a search meets the other by its key, and not just by a chance collision of buckets."""
    reached = False
    for table in range(TABLES):
        reached |= (hashed[table, 0] ^ other[table, 0]) & ~hashed[table, 1] == 0
    return reached


@compiled
def _first_leader(store: Store, slot: int, hashed: Ids) -> int:
    """The matching leader with the smallest id below this image's, or the image itself."""
    ids, codes, _, heads, links = store
    starts = np.empty((TABLES, 1 << DOUBTFUL_BITS), np.int32)
    for table in range(TABLES):  # fetched apart from their use, so that the cache misses overlap
        key, doubtful, flips = hashed[table, 0], hashed[table, 1], 0
        for probe in range(1 << DOUBTFUL_BITS):
            starts[table, probe] = heads[table, _bucket(key ^ flips, heads.shape[1])]
            flips = (flips - doubtful) & doubtful  # the next subset
    best = slot
    for table in range(TABLES):
        for probe in range(1 << DOUBTFUL_BITS):
            other = starts[table, probe]
            while other != NOBODY:
                near = _is_near(codes, slot, other) and ids[other] < ids[best]
                if near and _probes_reach(hashed, _hash(codes[other])):
                    best = other
                other = links[other, table]
    return best


@compiled
def _promote(store: Store, slot: int, hashed: Ids) -> None:
    for table in range(TABLES):
        bucket = _bucket(hashed[table, 0], store.heads.shape[1])
        store.links[slot, table] = store.heads[table, bucket]
        store.heads[table, bucket] = slot


@compiled
def release(store: Store, slot: int) -> None:
    """Take an image out of its group, and out of the tables if it leads."""
    _, codes, leaders, heads, links = store
    if leaders[slot] == slot:
        hashed = _hash(codes[slot])
        for table in range(TABLES):
            bucket = _bucket(hashed[table, 0], heads.shape[1])
            before = heads[table, bucket]
            if before == slot:
                heads[table, bucket] = links[slot, table]
                continue
            while links[before, table] != slot:
                before = links[before, table]
            links[before, table] = links[slot, table]
    leaders[slot] = NOBODY


@compiled
def settle(store: Store, slots: Slots) -> None:
    """Give each slot, in order of id, its right leader. All images with smaller ids must have theirs.

    Only an image that is new, has lost its leader or is near a new leader is looked up.
    """
    codes, leaders = store.codes, store.leaders
    new_leaders = np.empty(len(slots), np.int32)
    count = 0
    for slot in slots:
        old = leaders[slot]
        unsure = old == NOBODY or leaders[old] != old or count > MOST_NEW_LEADERS
        for n in range(0 if unsure else count):
            unsure |= _is_near(codes, slot, new_leaders[n])
        if not unsure:
            continue
        hashed = _hash(codes[slot])
        leader = _first_leader(store, slot, hashed)
        if leader != slot:
            release(store, slot)
        elif old != slot:
            _promote(store, slot, hashed)
            new_leaders[count] = slot
            count += 1
        leaders[slot] = leader
