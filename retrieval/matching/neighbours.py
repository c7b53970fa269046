"""The stored keypoints that are nearest to each keypoint of a query."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from retrieval.compiled import compiled
from retrieval.matching.lanes import LANES, lowest_bit, near_codes
from retrieval.matching.probes import CODE, DISTANCE, HALF, SURE_BITS, Probes
from retrieval.matching.segment import Segment
from retrieval.metric import Ids, Mask
from retrieval.scan.lanes import prefetch

FARTHEST = 500
"""Keypoints that lie farther apart than this are too seldom the same one."""
SURE_COST = 75
"""About what a sure bit that differs adds to the distance, with the unsure ones that come with it."""
OPENING = 64
"""Going to another list takes as long as reading so many codes."""
FETCHED = 128
"""So many codes of a list are loaded ahead. The processor follows on from there by itself."""
CODES_IN_A_LINE = 16


class Neighbours(NamedTuple):
    """A row for each keypoint of the query, with room for twice as many neighbours as are wanted."""

    counts: Ids
    bounds: Ids
    """Nothing this far away can still be among the nearest."""
    distances: NDArray[np.int16]
    ids: Ids
    places: NDArray[np.uint32]

    @classmethod
    def empty(cls, keypoints: int, most: int, farthest: int) -> Self:
        shape = keypoints, 2 * most
        return cls(
            counts=np.zeros(keypoints, np.int64),
            bounds=np.full(keypoints, farthest),
            distances=np.empty(shape, np.int16),
            ids=np.empty(shape, np.int64),
            places=np.empty(shape, np.uint32),
        )


@compiled
def scan(segment: Segment, allowed: Mask, probes: Probes, budget: int, found: Neighbours) -> None:
    """Add to `found` from the allowed rows, reading at most `budget` codes for each keypoint."""
    ids, starts, codes, places, rows, _ = segment
    words, ranks, halves, costs = probes
    counts, bounds, found_distances, found_ids, found_places = found
    address: Any = np.intp(codes.ctypes.data)
    for point in range(len(words)):
        _fetch(address, starts, words, min(point + 1, len(words) - 1), budget)
        unspent = np.int64(budget)
        for probe in range(words.shape[1]):
            word, low, high = np.int64(words[point, probe]), ranks[point, probe, 0], ranks[point, probe, 1]
            least = np.int64(halves[point, 0, low, DISTANCE] + halves[point, 1, high, DISTANCE])
            if unspent <= 0 or least >= bounds[point]:
                continue
            code = np.uint32(halves[point, 0, low, CODE] | halves[point, 1, high, CODE] << HALF)
            mask = np.uint32(halves[point, 0, low, SURE_BITS] | halves[point, 1, high, SURE_BITS] << HALF)
            start = np.int64(starts[word])
            end = min(np.int64(starts[word + 1]), start + unspent)
            unspent -= end - start + OPENING
            judged, distance = code, least
            for first in range(start, end, LANES):
                radius = np.uint32(max(0, bounds[point] - least) // SURE_COST)
                near = near_codes(address + 4 * first, code, mask, radius)
                if end - first < LANES:
                    near &= (1 << (end - first)) - 1
                while near:
                    n = first + lowest_bit(near)
                    near &= near - 1
                    if codes[n] != judged:  # a flood of copies repeats one code
                        judged, distance = codes[n], least
                        differing = judged ^ code
                        for bit in range(HALF):
                            distance += costs[point, 0, low, bit] * (differing >> bit & 1)
                            distance += costs[point, 1, high, bit] * (differing >> (HALF + bit) & 1)
                    if distance < bounds[point] and allowed[rows[n]]:
                        at = counts[point]
                        found_distances[point, at] = distance
                        found_ids[point, at], found_places[point, at] = ids[rows[n]], places[n]
                        counts[point] += 1
                        if counts[point] == found_ids.shape[1]:
                            _keep_nearer_half(found, point)


@compiled
def _fetch(
    address: int, starts: NDArray[np.uint32], words: NDArray[np.uint16], point: int, budget: int
) -> None:
    """Start loading the lists of a keypoint. They are short and far apart, so the processor cannot guess them."""
    unspent = np.int64(budget)
    for probe in range(words.shape[1]):
        word = np.int64(words[point, probe])
        start, length = np.int64(starts[word]), np.int64(starts[word + 1] - starts[word])
        for at in range(min(length, unspent, np.int64(FETCHED)) // CODES_IN_A_LINE + (unspent > 0)):
            prefetch(address + 4 * (start + at * CODES_IN_A_LINE))
        unspent -= length + OPENING


@compiled
def _keep_nearer_half(found: Neighbours, point: int) -> None:
    """Of equals the earliest stay, so that every keypoint keeps the same few of a flood of copies."""
    distances, ids, places = found.distances[point], found.ids[point], found.places[point]
    at_each = np.zeros(FARTHEST, np.int32)
    for distance in distances:
        at_each[distance] += 1
    bound, room = 0, len(distances) // 2
    while at_each[bound] < room:
        room -= at_each[bound]
        bound += 1
    kept = 0
    for n in range(len(distances)):
        if distances[n] < bound or (distances[n] == bound and room > 0):
            room -= distances[n] == bound
            distances[kept], ids[kept], places[kept] = distances[n], ids[n], places[n]
            kept += 1
    found.counts[point], found.bounds[point] = kept, bound
