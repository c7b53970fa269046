"""The water-filling algorithm: flood each connected set of edges, and measure it on the way.

Zhou and Huang, "Edge-Based Structural Features for Content-Based Image Retrieval", sections 3 and 4.1.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from features.compiled import compiled
from features.descriptor import Pixels
from features.water_filling.edges import EAST, NORTH, SOUTH, WEST, edge_pixels, neighbour_steps, neighbourhood

Counts = NDArray[np.intp]


class EdgeSets(NamedTuple):
    """The paper's primitives in pixels, each of shape (sets,), in the order of filling."""

    filling_time: Counts
    fork_count: Counts
    loop_count: Counts
    water_amount: Counts
    horizontal_cover: Counts
    vertical_cover: Counts
    horizontal_flow: Counts
    vertical_flow: Counts


class Flood(NamedTuple):
    sets: EdgeSets
    pixels: Counts
    """Flat indices into `links`: set after set, each in the order of wetting."""
    links: Pixels
    """The map with a margin of one pixel. Each pixel holds a `neighbourhood` of those it is linked to."""

    def canals(self) -> tuple[Counts, Counts]:
        """Each link once, as the x and y of its two pixels, shape (links, 2, 2); and the index of its set."""
        onward = np.unpackbits(self.links.ravel()[self.pixels, None], axis=1, count=4, bitorder="little")
        which, way = np.nonzero(onward)
        ends = np.column_stack([self.pixels[which], self.pixels[which] + neighbour_steps(self.links)[way]])
        rows, columns = np.divmod(ends, self.links.shape[1])
        owners = np.repeat(np.arange(len(self.sets.water_amount)), self.sets.water_amount)
        return np.stack([columns, rows], axis=-1) - 1, owners[which]


def flood(edges: Pixels) -> Flood:
    """Fill the non-zero pixels of a map, shape (rows, columns), in time linear in their number.

    Water enters a set at its first end point in raster order, or at its first pixel if it has none.
    """
    padded = np.pad(edges != 0, 1).view(np.uint8)
    dry = padded.ravel()
    pixels, steps = edge_pixels(dry), neighbour_steps(padded)
    links, inlets = _link(dry, pixels, steps)
    primitives, wetted = _fill(dry, links, inlets, steps)
    return Flood(EdgeSets(*primitives.T), wetted[: len(pixels)], links.reshape(padded.shape))


def _m_adjacent(code: int) -> int:
    """Drop each diagonal that is also reached through a side: it would close a false loop."""
    sides = code & (EAST | NORTH | WEST | SOUTH)
    return code & ~(sides << 1 | sides >> 1 | sides << 7)


_LINKS = np.array([_m_adjacent(code) for code in range(256)], np.uint8)
_DEGREE = np.array([code.bit_count() for code in range(256)], np.uint8)
_LOWEST_BIT = np.array([(code & -code).bit_length() - 1 for code in range(256)], np.int8)
_PRIMITIVES = len(EdgeSets._fields)


@compiled
def _link(edges: Pixels, pixels: Counts, steps: Counts) -> tuple[Pixels, Counts]:
    """Each pixel's links as bits, and where to try pouring: the end points, and then every pixel."""
    links = np.zeros(len(edges), np.uint8)
    inlets = np.empty(2 * len(pixels), np.intp)
    count = 0
    for pixel in pixels:
        links[pixel] = _LINKS[neighbourhood(edges, pixel, steps)]
        inlets[count] = pixel
        count += _DEGREE[links[pixel]] < 2
    for pixel in pixels:
        inlets[count] = pixel
        count += 1
    return links, inlets[:count]


@compiled
def _run(links: Pixels, pixel: int, backward: int, forward: int, step: int) -> int:
    """The length of the straight run that starts at a pixel. Only a run's first pixel walks it."""
    length = 1
    if links[pixel] & (backward | forward) == forward:
        while links[pixel + (length - 1) * step] & forward:
            length += 1
    return length


@compiled
def _fill(dry: Pixels, links: Pixels, inlets: Counts, steps: Counts) -> tuple[Counts, Counts]:
    """Breadth-first search from each inlet that is still dry: a row of primitives a set, and the queue."""
    width = steps[6]
    primitives = np.empty((len(inlets), _PRIMITIVES), np.intp)
    queue = np.empty(len(inlets) + 1, np.intp)
    sets = head = tail = 0
    for inlet in inlets:
        if not dry[inlet]:
            continue
        dry[inlet], queue[tail] = 0, inlet
        first, front_end, tail = tail, tail, tail + 1
        time = link_ends = horizontal_flow = vertical_flow = 0
        forks = 1 if _DEGREE[links[inlet]] < 2 else 2  # with no end point, water sets off both ways
        left, right, top, bottom = width, 0, len(dry), 0
        while head < tail:
            if head == front_end:
                time, front_end = time + 1, tail
            pixel = queue[head]
            head += 1
            ways = np.intp(links[pixel])
            link_ends += _DEGREE[ways]
            forks += max(_DEGREE[ways] - 2, 0)
            column = pixel - int(pixel / width) * width  # cheaper than a signed remainder
            left, right = min(left, column), max(right, column)
            top, bottom = min(top, pixel), max(bottom, pixel)
            horizontal_flow = max(horizontal_flow, _run(links, pixel, WEST, EAST, 1))
            vertical_flow = max(vertical_flow, _run(links, pixel, NORTH, SOUTH, width))
            while ways:
                neighbour = pixel + steps[_LOWEST_BIT[ways]]
                queue[tail] = neighbour
                tail += dry[neighbour]  # no branch: a wet neighbour is overwritten by the next one
                dry[neighbour] = 0
                ways &= ways - 1
        water = tail - first
        splashes = link_ends // 2 - water + 1
        columns, rows = right - left + 1, bottom // width - top // width + 1
        row = (time, forks, splashes, water, columns, rows, horizontal_flow, vertical_flow)
        for index in range(_PRIMITIVES):
            primitives[sets, index] = row[index]
        sets += 1
    return primitives[:sets], queue
