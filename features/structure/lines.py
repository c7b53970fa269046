"""Longer lines: collinear segments, merged."""

import numpy as np

from features.compiled import compiled
from features.structure.proximity import Indices, Points, near_pairs, root
from features.structure.segments import DX, DY, LENGTH, Lines, X, Y

MERGE_ANGLE = 5.0
"""In degrees. The rest are in pixels of the working image."""
MERGE_PLAY = 1.0
"""How much farther the shorter segment's end may swing: its direction is the less certain."""
MERGE_OFFSET = 1.5
MERGE_GAP = 4.0
SHORTEST_LINE = 8.0

_MERGE_SINE = np.sin(np.radians(MERGE_ANGLE))


def midpoints(lines: Lines) -> Points:
    return lines[:, :DX]


def end_points(lines: Lines) -> Points:
    """Shape (2n, 2). Line i runs from point 2i to point 2i + 1."""
    half = lines[:, DX:LENGTH] * (lines[:, LENGTH:] / 2)
    return np.hstack([midpoints(lines) - half, midpoints(lines) + half]).reshape(-1, 2)


def longer_lines(segments: Lines) -> Lines:
    """Merge segments that continue or overlap each other, and drop what stays short."""
    pairs = near_pairs(midpoints(segments), segments[:, LENGTH] + MERGE_GAP, midpoints(segments))
    lines = segments.copy()
    _merge(lines, pairs, np.arange(len(lines)))
    return lines[lines[:, LENGTH] >= SHORTEST_LINE]


@compiled
def relate(lines: Lines, line: int, other: int) -> tuple[float, float, float, float]:
    """`other` as `line` sees it: its midpoint's offset along and across, and the angle's cosine and sine."""
    dx, dy = lines[line, DX], lines[line, DY]
    x, y = lines[other, X] - lines[line, X], lines[other, Y] - lines[line, Y]
    other_dx, other_dy = lines[other, DX], lines[other, DY]
    return x * dx + y * dy, y * dx - x * dy, other_dx * dx + other_dy * dy, other_dy * dx - other_dx * dy


@compiled
def _merge(lines: Lines, pairs: Indices, parents: Indices) -> None:
    """The longer of two lines absorbs the other, whose length becomes 0.

    Each test is on the lines merged so far, so neither a curve nor a hatching chains into one line.
    """
    for pair in range(len(pairs)):
        host, guest = root(parents, pairs[pair, 0]), root(parents, pairs[pair, 1])
        if lines[host, LENGTH] < lines[guest, LENGTH]:
            host, guest = guest, host
        along, across, cosine, sine = relate(lines, host, guest)
        if abs(across) > MERGE_OFFSET or host == guest:
            continue
        long, short = lines[host, LENGTH], lines[guest, LENGTH]
        if abs(sine) > _MERGE_SINE + MERGE_PLAY / short or abs(along) - (long + short) / 2 > MERGE_GAP:
            continue
        low, high = min(-long / 2, along - short / 2), max(long / 2, along + short / 2)
        # The new axis is the least-squares line through both, in the host's coordinates.
        share = short / (long + short)
        lever = 12 * long * share * along
        slope = (short**3 * sine / cosine + lever * across) / (long**3 + short**3 + lever * along)
        middle = (low + high) / 2
        shift = share * across + slope * (middle - share * along)
        dx, dy, stretch = lines[host, DX], lines[host, DY], np.sqrt(1 + slope * slope)
        lines[host, X] += middle * dx - shift * dy
        lines[host, Y] += middle * dy + shift * dx
        lines[host, DX], lines[host, DY] = (dx - slope * dy) / stretch, (dy + slope * dx) / stretch
        lines[host, LENGTH], lines[guest, LENGTH] = high - low, 0
        parents[guest] = host
