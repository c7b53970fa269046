"""The edge map: Sobel magnitude, a threshold that follows contrast, and thinning."""

import numpy as np
from numpy.typing import NDArray

from features.compiled import compiled
from features.descriptor import Pixels
from features.frame import mean_strength

FAINTEST_EDGE = 10
"""The threshold on a flat image, in grey levels. Below it lie sensor noise and compression blocks."""
EDGE_CONTRAST = 1.5
"""The threshold rises by this many times the image's mean strength."""
SURE_EDGE = 96
"""The threshold's ceiling, so that a dense pattern keeps its edges."""

EAST, NORTH, WEST, SOUTH = 1, 4, 16, 64
"""Bits of a `neighbourhood`. Each diagonal has the bit between those of its two sides."""

_EDGE, _SPARED = 1, 2


def edge_map(strength: Pixels) -> Pixels:
    """1 on edges, which are one pixel wide, and 0 elsewhere. Shape (rows, columns)."""
    return thin(strength, min(round(FAINTEST_EDGE + EDGE_CONTRAST * mean_strength(strength)), SURE_EDGE))


def thin(strength: Pixels, threshold: int) -> Pixels:
    """Wear the pixels that reach `threshold` down to lines, keeping every connection, hole and line end.

    The weakest go first, so the lines follow the crests. The outermost pixels must be below the threshold.
    """
    edges = (strength >= threshold).view(np.uint8)
    order = _weakest_first(edge_pixels(edges.ravel()), strength.ravel())
    _wear_down(edges.ravel(), order, neighbour_steps(edges), _REMOVABLE)
    return edges & np.uint8(_EDGE)


@compiled
def edge_pixels(edges: Pixels) -> NDArray[np.intp]:
    """The indices of a flat map's ones, in raster order. Cheaper than `np.flatnonzero`."""
    pixels = np.empty(len(edges), np.intp)
    count = 0
    for pixel in range(len(edges)):
        pixels[np.uintp(count)] = pixel
        count += edges[pixel]
    return pixels[:count]


def neighbour_steps(image: Pixels) -> NDArray[np.intp]:
    """The flat offset of each bit of a `neighbourhood`."""
    width = image.shape[1]
    return np.array([1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1])


@compiled
def neighbourhood(edges: Pixels, pixel: int, steps: NDArray[np.intp]) -> int:
    """One bit for each of the eight neighbours that is an edge, anticlockwise from the east."""
    code = 0
    for bit in range(8):
        code |= (edges[np.uintp(pixel + steps[bit])] & _EDGE) << bit
    return code


def _is_removable(code: int) -> bool:
    """Whether a pixel is no line end, and has a connectivity number of 1 (Yokoi et al. 1975)."""
    empty = [not code >> bit % 8 & 1 for bit in range(9)]
    crossings = sum(empty[side] and not (empty[side + 1] and empty[side + 2]) for side in (0, 2, 4, 6))
    return crossings == 1 and code.bit_count() > 1


_REMOVABLE = np.array([_is_removable(code) for code in range(256)])


@compiled
def _weakest_first(pixels: NDArray[np.intp], strength: Pixels) -> NDArray[np.intp]:
    """A stable counting sort."""
    starts = np.zeros(257, np.intp)
    for pixel in pixels:
        starts[strength[pixel] + 1] += 1
    for level in range(256):
        starts[level + 1] += starts[level]
    order = np.empty(len(pixels), np.intp)
    for pixel in pixels:
        order[starts[strength[pixel]]] = pixel
        starts[strength[pixel]] += 1
    return order


@compiled
def _wear_down(
    edges: Pixels, order: NDArray[np.intp], steps: NDArray[np.intp], removable: NDArray[np.bool_]
) -> None:
    """A spared pixel is looked at again only when it loses a neighbour, so the time is linear."""
    waiting = np.empty(len(order) + 1, np.intp)
    for first in order:
        waiting[0], count = first, 1
        while count:
            count -= 1
            pixel = waiting[count]
            if not removable[neighbourhood(edges, pixel, steps)]:
                edges[pixel] = _EDGE | _SPARED
                continue
            edges[pixel] = 0
            for bit in range(8):
                neighbour = np.uintp(pixel + steps[bit])
                if edges[neighbour] & _SPARED:
                    edges[neighbour] = _EDGE
                    waiting[count] = neighbour
                    count += 1
