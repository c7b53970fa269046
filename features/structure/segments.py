"""A line segment detector that walks along the crests of the gradient."""

import numpy as np
from numpy.typing import NDArray

from features.compiled import compiled
from features.descriptor import Pixels
from features.frame import Frame, mean_strength

Lines = NDArray[np.float64]
"""Shape (n, 5): the midpoint, a unit direction and the length, in pixels of the working image."""
X, Y, DX, DY, LENGTH = range(5)

Derivative = NDArray[np.int16]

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

_LEAST_COSINE = np.cos(np.radians(GRADIENT_TOLERANCE))


def find_segments(frame: Frame) -> Lines:
    """The straight pieces of the image's edges. Each pixel is walked at most once."""
    strength = frame.edge_strength
    threshold = max(FAINTEST_SEGMENT, round(SEGMENT_CONTRAST * mean_strength(strength)))
    along_x, along_y = (derivative.ravel() for derivative in frame.gradient)
    return _trace(strength.ravel(), strength.shape[1], along_x, along_y, threshold)


@compiled
def _uphill(strength: Pixels, pixel: int, across: int) -> int:
    """-1, 0 or 1: the step across the edge to the strongest of three pixels."""
    before, here, after = strength[pixel - across], strength[pixel], strength[pixel + across]
    return int(after > max(before, here)) - int(before >= max(here, after))


@compiled
def _trace(strength: Pixels, width: int, along_x: Derivative, along_y: Derivative, threshold: int) -> Lines:
    """Walk the crest beside each seed. A Sobel edge is two pixels wide, so every other pixel will do."""
    taken = np.zeros(len(strength), np.bool_)
    segments = np.empty((len(strength) // SHORTEST_SEGMENT, 5))
    count = 0
    for row in range(2 * width, len(strength) - 2 * width, 2 * width):
        for seed in range(row + 2, row + width - 2, 2):
            if strength[seed] < threshold:
                continue
            upright = abs(along_x[seed]) > abs(along_y[seed])
            ahead, across = (width, 1) if upright else (1, width)
            start = seed + across * _uphill(strength, seed, across)
            if taken[start] or _uphill(strength, start, across):
                continue
            steps, t, s, slope = _walk(strength, along_x, along_y, taken, threshold, start, ahead, across)
            if steps < SHORTEST_SEGMENT:
                continue
            x, y, dx, dy = (s, t, slope, 1.0) if upright else (t, s, 1.0, slope)
            stretch = np.sqrt(1 + slope * slope)
            segments[count, X], segments[count, Y] = start % width + x, start // width + y
            segments[count, DX], segments[count, DY] = dx / stretch, dy / stretch
            segments[count, LENGTH] = steps * stretch
            count += 1
    return segments[:count]


@compiled
def _walk(
    strength: Pixels,
    along_x: Derivative,
    along_y: Derivative,
    taken: NDArray[np.bool_],
    threshold: int,
    start: int,
    ahead: int,
    across: int,
) -> tuple[float, float, float, float]:
    """Follow a crest both ways, while the gradient keeps its direction and the crest stays straight.

    At t steps ahead the crest lies s pixels across. Returns the number of steps, the means of t and s, and
    the least-squares slope of s on t.
    """
    normal_x, normal_y = float(along_x[start]), float(along_y[start])
    n = sum_t = sum_s = sum_tt = sum_ts = spread = lean = 0.0
    for way in (1, -1):
        t, side = min(way, 0), 0
        pixel = start + t * ahead
        while strength[pixel]:  # the image's rim is 0
            turn = _uphill(strength, pixel, across)
            pixel, side = pixel + turn * across, side + turn
            if taken[pixel] or strength[pixel] < threshold:
                break
            dx, dy = float(along_x[pixel]), float(along_y[pixel])
            dot = dx * normal_x + dy * normal_y
            if dot * abs(dot) < _LEAST_COSINE**2 * (dx * dx + dy * dy) * (normal_x**2 + normal_y**2):
                break
            before, after = float(strength[pixel - across]), float(strength[pixel + across])
            s = side + (after - before) / (before + strength[pixel] + after)
            if n > 3 and abs((n * s - sum_s) * spread - (n * t - sum_t) * lean) > STRAY * n * spread:
                break
            taken[pixel] = True
            normal_x, normal_y = normal_x + dx, normal_y + dy
            n, sum_t, sum_s, sum_tt, sum_ts = n + 1, sum_t + t, sum_s + s, sum_tt + t * t, sum_ts + t * s
            spread, lean = n * sum_tt - sum_t * sum_t, n * sum_ts - sum_t * sum_s
            t, pixel = t + way, pixel + way * ahead
    return n, sum_t / n, sum_s / n, lean / spread
