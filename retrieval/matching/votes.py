"""From near keypoints to weighted pairs, grouped by the image that they vote for."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.compiled import compiled
from retrieval.matching.neighbours import Neighbours
from retrieval.matching.query import Query
from retrieval.metric import Floats, Ids

QUERY_X, QUERY_Y, X, Y, SIZE, COS, SIN, WEIGHT = range(8)
"""The rows of an array of pairs: a point of the query, a stored keypoint, and the turn and zoom between them."""

CERTAIN, WORTHLESS = 200, 560
"""A pair's weight falls from 1 to 0 between these distances."""
COMMON = 4.0
"""A keypoint's votes count for less once they weigh more than this in all, as those of a letter or a logo do."""

# What the bytes of a stored place stand for. The top bit of the size marks a dark blob.
_SIZES = (2 ** (-(np.arange(256) % 128) / 12)).astype(np.float32)
_DIRECTIONS = np.exp(1j * math.tau * np.arange(256) / 256).astype(np.complex64)


class Votes(NamedTuple):
    """A ballot is an image, a view of the query, and whether one is the other's negative."""

    images: Ids
    views: Ids
    negatives: Ids
    starts: Ids
    """The pairs of a ballot lie from its start up to the next one, in the order of the query's keypoints."""
    pairs: Floats


def votes(found: Neighbours, query: Query, most: int) -> Votes:
    """The pairs of the `most` ballots with the most weight."""
    _, _, sizes, angles = query.places.T
    ways = 2 * len(query.transforms)
    ballots, weights = _weighed(found, 2 * query.views + (sizes < 0), ways, query.weights)
    slots, totals, named = _tallied(ballots, weights)
    best = np.argpartition(-totals, min(most, len(totals)) - 1)[:most] if len(totals) else named
    ranks = np.zeros(len(totals), np.int64)
    ranks[best] = np.arange(1, len(best) + 1)
    undo = (np.exp(-1j * angles) / np.abs(sizes)).astype(np.complex64)
    starts, pairs = _paired(found, ranks[slots], len(best), weights, query.places, undo)
    images, way = np.divmod(named[best], ways)
    return Votes(images, way // 2, way % 2, starts, pairs)


@compiled
def _weighed(found: Neighbours, kinds: Ids, ways: int, worths: Floats) -> tuple[Ids, Floats]:
    """The ballot and the weight of each neighbour, row after row."""
    counts, _, distances, ids, places = found
    ballots, weights = np.empty(counts.sum(), np.int64), np.empty(counts.sum(), np.float32)
    n = 0
    for point, count in enumerate(counts):
        total = 0.0
        for column in range(count):
            is_dark = places[point, column] >> 23 & 1
            ballots[n] = ways * ids[point, column] + (kinds[point] ^ is_dark)
            weights[n] = min(1.0, (WORTHLESS - distances[point, column]) / (WORTHLESS - CERTAIN))
            total += weights[n] ** 3
            n += 1
        damping = worths[point] / math.sqrt(1 + total / COMMON)
        for earlier in range(n - count, n):
            weights[earlier] *= damping
    return ballots, weights


@compiled
def _tallied(ballots: Ids, weights: Floats) -> tuple[Ids, Floats, Ids]:
    """Number the distinct ballots through a hash table. Returns each vote's number, the totals and the ballots."""
    bits = int(math.log2(len(ballots) + 1)) + 2
    table = np.full(1 << bits, -1, np.int32)
    slots, named = np.empty(len(ballots), np.int64), np.empty(len(ballots), np.int64)
    totals, count = np.zeros(len(ballots), np.float32), 0
    for n, ballot in enumerate(ballots):
        at = (ballot * 0x9E3779B1 >> 7) & (len(table) - 1)
        while table[at] >= 0 and named[table[at]] != ballot:
            at = (at + 1) & (len(table) - 1)
        if table[at] < 0:
            table[at], named[count] = count, ballot
            count += 1
        slots[n] = table[at]
        totals[table[at]] += weights[n]
    return slots, totals[:count], named[:count]


@compiled
def _paired(
    found: Neighbours, ranks: Ids, ballots: int, weights: Floats, points: Floats, undo: NDArray[np.complex64]
) -> tuple[Ids, Floats]:
    """Group the neighbours by the rank of their ballot, which counts from 1. Those of rank 0 are left out.

    Multiplying by `undo` takes away the size and the direction of a keypoint of the query.
    """
    starts, places = np.zeros(ballots + 2, np.int64), found.places
    for rank in ranks:
        starts[rank + 1] += rank > 0
    for rank in range(1, len(starts)):
        starts[rank] += starts[rank - 1]
    pairs, n = np.empty((8, starts[-1]), np.float32), 0
    for point, count in enumerate(found.counts):
        for column in range(count):
            if ranks[n]:
                place, at = places[point, column], starts[ranks[n]]
                starts[ranks[n]] += 1
                size = _SIZES[place >> 16 & 255]
                turn = size * _DIRECTIONS[place >> 24] * undo[point]
                pairs[QUERY_X, at], pairs[QUERY_Y, at] = points[point, 0], points[point, 1]
                pairs[X, at], pairs[Y, at] = ((place & 255) + 0.5) / 256, ((place >> 8 & 255) + 0.5) / 256
                pairs[COS, at], pairs[SIN, at] = turn.real, turn.imag
                pairs[SIZE, at], pairs[WEIGHT, at] = size, weights[n]
            n += 1
    return starts[:-1], pairs
