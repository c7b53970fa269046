"""A line segment detector that walks along the crests of the gradient."""

import numpy as np
from numpy.typing import NDArray

from features.compiled import compiled
from features.descriptor import Pixels
from features.edges import mean_strength
from features.frame import Frame

Lines = NDArray[np.float64]
"""Shape (n, 5): the midpoint, a unit direction and the length, in pixels of the working image."""
X, Y, DX, DY, LENGTH = range(5)

FAINTEST_SEGMENT = 6
"""In grey levels."""
SEGMENT_CONTRAST = 0.8
"""A segment is this many times stronger than the image's mean strength."""
GRADIENT_TOLERANCE = 22.5
"""Degrees by which a pixel's gradient may differ from its segment's."""
STRAY = 1.0
"""Pixels by which the crest may leave the segment's axis."""
SHORTEST_SEGMENT = 5
"""In steps along a row or a column."""


def find_segments(frame: Frame, strength: Pixels) -> Lines:
    """The straight pieces of the image's edges. Each pixel is walked at most once."""
    threshold = max(FAINTEST_SEGMENT, round(SEGMENT_CONTRAST * mean_strength(strength)))
    along_x, along_y = (derivative.ravel() for derivative in frame.gradient)
    agreement = np.cos(np.radians(GRADIENT_TOLERANCE)) ** 2
    return _trace(strength, along_x, along_y, threshold, agreement, STRAY, SHORTEST_SEGMENT)


@compiled
def _uphill(strength: Pixels, pixel: int, across: int) -> int:
    """-1, 0 or 1: the step across the edge to the strongest of three pixels."""
    before, here, after = strength[pixel - across], strength[pixel], strength[pixel + across]
    return int(after > max(before, here)) - int(before >= max(here, after))


@compiled
def _trace(
    image: Pixels,
    along_x: NDArray[np.int16],
    along_y: NDArray[np.int16],
    threshold: int,
    agreement: float,
    stray: float,
    shortest: int,
) -> Lines:
    """From each seed, walk both ways while the gradient keeps its direction and the crest stays straight.

    A walk takes steps t along a row or a column, and fits the crest's sideways offset s by least squares.
    """
    rows, width = image.shape
    strength = image.ravel()
    taken = np.zeros(len(strength), np.bool_)
    segments = np.empty((len(strength) // shortest, 5))
    count = 0
    for y in range(2, rows - 2, 2):  # a Sobel edge is two pixels wide, so this lattice meets every one
        for seed in range(y * width + 2, (y + 1) * width - 2, 2):
            if strength[seed] < threshold:
                continue
            upright = abs(along_x[seed]) > abs(along_y[seed])
            ahead, across = (width, 1) if upright else (1, width)
            start = seed + across * _uphill(strength, seed, across)
            if taken[start] or _uphill(strength, start, across):
                continue
            normal_x, normal_y = float(along_x[start]), float(along_y[start])
            n = sum_t = sum_s = sum_tt = sum_ts = 0.0
            for way in (1, -1):
                t, side = min(way, 0), 0
                while True:
                    pixel = start + t * ahead + side * across
                    if strength[pixel] == 0:  # also stops at the image's edge
                        break
                    turn = _uphill(strength, pixel, across)
                    pixel, side = pixel + turn * across, side + turn
                    if taken[pixel] or strength[pixel] < threshold:
                        break
                    dx, dy = float(along_x[pixel]), float(along_y[pixel])
                    dot = dx * normal_x + dy * normal_y
                    if dot * abs(dot) < agreement * (dx * dx + dy * dy) * (normal_x**2 + normal_y**2):
                        break
                    before, after = float(strength[pixel - across]), float(strength[pixel + across])
                    s = side + (after - before) / (before + strength[pixel] + after)
                    spread, lean = n * sum_tt - sum_t * sum_t, n * sum_ts - sum_t * sum_s
                    if n > 3 and abs((n * s - sum_s) * spread - (n * t - sum_t) * lean) > stray * n * spread:
                        break
                    taken[pixel] = True
                    normal_x, normal_y = normal_x + dx, normal_y + dy
                    n, sum_t, sum_s, sum_tt, sum_ts = (
                        n + 1,
                        sum_t + t,
                        sum_s + s,
                        sum_tt + t * t,
                        sum_ts + t * s,
                    )
                    t += way
            if n < shortest:
                continue
            slope = (n * sum_ts - sum_t * sum_s) / (n * sum_tt - sum_t * sum_t)
            stretch = np.sqrt(1 + slope * slope)
            forward, sideways = (Y, X) if upright else (X, Y)
            segments[count, X], segments[count, Y] = start % width, start // width
            segments[count, forward] += sum_t / n
            segments[count, sideways] += sum_s / n
            segments[count, DX + forward], segments[count, DX + sideways] = 1 / stretch, slope / stretch
            segments[count, LENGTH] = n * stretch
            count += 1
    return segments[:count]
