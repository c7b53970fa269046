"""The words in which to look for each keypoint of a query, and how to judge the codes that are found there.

A stored keypoint is taken to lie one spread from its word's centre in every component, on the side that its code
gives. The squared distance to it is then a constant, plus a cost for each bit that differs from the query's.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.compiled import compiled
from retrieval.metric import Floats, Ids

HALF, CENTRES = 16, 256
"""A vector has two halves of so many components, and each half has so many centres."""
UNIT = 1000
"""Squared distances are whole numbers, of which so many make 1."""
NEAREST = 8
"""Words are made from so many of the nearest centres of each half."""
SURE = 0.6
"""A bit is sure if the query lies so many spreads from the centre. The quick test reads only those."""

CENTRE, CODE, SURE_BITS, DISTANCE = range(4)
"""What is known of a half and one of its centres. The distance is that to a keypoint with the same code."""


class Probes(NamedTuple):
    """The first axis of each array is the query's keypoints."""

    words: NDArray[np.uint16]
    ranks: NDArray[np.uint8]
    """For each word and half, which of the nearest centres it uses."""
    halves: NDArray[np.int32]
    """For each half and rank, the values named above."""
    costs: NDArray[np.uint8]
    """For each half, rank and bit."""


def probes(vectors: Floats, centres: Floats, spreads: Floats, count: int) -> Probes:
    """`centres` and `spreads` have the shape (2, CENTRES, HALF), and `count` is at most NEAREST²."""
    return _probes(vectors, centres, np.ascontiguousarray(centres.transpose(0, 2, 1)), spreads, count)


@compiled
def _probes(vectors: Floats, centres: Floats, by_component: Floats, spreads: Floats, count: int) -> Probes:
    words, ranks = np.empty((len(vectors), count), np.uint16), np.empty((len(vectors), count, 2), np.uint8)
    halves = np.empty((len(vectors), 2, NEAREST, 4), np.int32)
    costs = np.empty((len(vectors), 2, NEAREST, HALF), np.uint8)
    squares, sums = np.empty(CENTRES, np.float32), np.empty(NEAREST**2, np.float32)
    nearest, pairs = np.empty(NEAREST, np.int64), np.empty(count, np.int64)
    least_squares = np.empty((2, NEAREST), np.float32)
    for n in range(len(vectors)):
        for half in range(2):
            for centre in range(CENTRES):
                square = np.float32(0)
                for i in range(HALF):
                    gap = vectors[n, half * HALF + i] - by_component[half, i, centre]
                    square += gap * gap
                squares[centre] = square
            _least(squares, nearest)
            for rank in range(NEAREST):
                centre = nearest[rank]
                code, sure_bits, distance = 0, 0, np.float32(0)
                for i in range(HALF):
                    offset, spread = (
                        vectors[n, half * HALF + i] - centres[half, centre, i],
                        spreads[half, centre, i],
                    )
                    is_sure = abs(offset) > np.float32(SURE) * spread
                    code |= (offset > 0) << i
                    sure_bits |= is_sure << i
                    distance += (abs(offset) - spread) * (abs(offset) - spread)
                    costs[n, half, rank, i] = min(int(np.float32(4 * UNIT) * abs(offset) * spread), 255)
                for column, value in enumerate((centre, code, sure_bits, int(distance * UNIT))):
                    halves[n, half, rank, column] = value
                least_squares[half, rank] = squares[centre]
        for pair in range(NEAREST**2):
            sums[pair] = least_squares[0, pair // NEAREST] + least_squares[1, pair % NEAREST]
        _least(sums, pairs)
        for probe in range(count):
            first, second = divmod(pairs[probe], NEAREST)
            ranks[n, probe, 0], ranks[n, probe, 1] = first, second
            words[n, probe] = halves[n, 0, first, CENTRE] * CENTRES + halves[n, 1, second, CENTRE]
    return Probes(words, ranks, halves, costs)


@compiled
def _least(values: Floats, places: Ids) -> None:
    """Fill `places` with those of the least values, in order. There are at most 256, and none is negative.

    Such floats sort as their bits do, so each can carry its place in its last byte, and the search vectorises.
    Subtracting the last one found makes it, and all before it, wrap round to the top.
    """
    keys, floor = values.view(np.uint32), np.uint32(0)
    for n in range(len(keys)):
        keys[n] = (keys[n] & 0xFFFFFF00) | n
    for rank in range(len(places)):
        least = np.uint32(0xFFFFFFFF)
        for n in range(len(keys)):
            least = min(least, np.uint32(keys[n] - floor))
        places[rank] = (least + floor) & 0xFF
        floor = np.uint32(least + floor + 1)
