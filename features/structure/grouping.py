"""Perceptual grouping of lines into L junctions, U junctions and parallel groups.

Iqbal and Aggarwal's hierarchy; docs/features.md states each rule.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from features.compiled import compiled
from features.structure.lines import end_points, midpoints, relate
from features.structure.proximity import Indices, Points, near_pairs, root
from features.structure.segments import DX, DY, LENGTH, Lines, X, Y

Mask = NDArray[np.bool_]

CORNER_GAP = 4.0
"""Pixels between the two ends that meet in an L."""
CORNER_TOLERANCE = 15.0
"""Degrees by which an L may differ from a right angle."""
PARALLEL_ANGLE = 3.0
"""In degrees."""
PARALLEL_LENGTHS = 0.5
"""The least ratio of the shorter line to the longer."""
PARALLEL_REACH = 2.0
"""The farthest that midpoints lie apart, in lengths of the longer line."""
PARALLEL_OVERLAP = 0.5
"""The least overlap, as a share of the shorter projection."""
ENCLOSURE_SLACK = 0.1
"""How far outside an L's parallelogram an enclosed line may lie, in arm lengths."""

_CORNER_COSINE, _PARALLEL_SINE = np.sin(np.radians([CORNER_TOLERANCE, PARALLEL_ANGLE]))


class Grouping(NamedTuple):
    lines: Lines
    l_junctions: Indices
    """Shape (n, 2): the two `end_points` that meet. End e belongs to line e // 2."""
    u_junctions: Indices
    """Shape (n, 3): an arm, the base and the other arm, as lines."""
    parallels: Indices
    """Shape (n, 2): pairs of parallel lines."""
    groups: Indices
    """For each line, a number that it shares with its parallel group, or -1."""
    significant: Mask
    """For each line, whether it is in a significant parallel group."""

    def memberships(self) -> Mask:
        """Shape (4, lines): which are in an L, in a U, in a significant group, in any parallel group."""
        member = np.zeros((4, len(self.lines)), np.bool_)
        member[0, self.l_junctions // 2] = True
        member[1, self.u_junctions] = True
        member[2], member[3] = self.significant, self.groups >= 0
        return member


def group(lines: Lines) -> Grouping:
    """Build the whole hierarchy from the longer lines."""
    ends = end_points(lines)
    meetings = near_pairs(ends, np.full(len(ends), CORNER_GAP), ends)
    corners = meetings[_are_square(lines, meetings)]
    l_junctions = corners[corners[:, 0] < corners[:, 1]]
    u_junctions = _u_junctions(lines, corners, np.searchsorted(corners[:, 0], np.arange(len(ends) + 1)))

    nearby = near_pairs(midpoints(lines), PARALLEL_REACH * lines[:, LENGTH], midpoints(lines))
    parallels = nearby[_are_parallel(lines, nearby)]
    groups = _parallel_groups(lines, parallels, np.arange(len(lines)))

    grouped = np.flatnonzero(groups >= 0)
    enclosed = grouped[_enclosed(midpoints(lines)[grouped], ends, l_junctions)]
    significant = np.zeros(len(lines) + 1, np.bool_)  # the spare last entry answers for group -1
    significant[groups[enclosed]] = True
    return Grouping(lines, l_junctions, u_junctions, parallels, groups, significant[groups])


@compiled
def _are_square(lines: Lines, meetings: Indices) -> Mask:
    square = np.empty(len(meetings), np.bool_)
    for pair in range(len(meetings)):
        _, _, cosine, _ = relate(lines, meetings[pair, 0] // 2, meetings[pair, 1] // 2)
        square[pair] = abs(cosine) <= _CORNER_COSINE
    return square


@compiled
def _u_junctions(lines: Lines, corners: Indices, starts: Indices) -> Indices:
    """Join the Ls at a base's two ends whose arms lie on one side. `starts[e]` is end e's first corner."""
    most = 0
    for end in range(0, 2 * len(lines), 2):
        most += (starts[end + 1] - starts[end]) * (starts[end + 2] - starts[end + 1])
    junctions = np.empty((most, 3), np.intp)
    count = 0
    for base in range(len(lines)):
        for at_start in range(starts[2 * base], starts[2 * base + 1]):
            for at_end in range(starts[2 * base + 1], starts[2 * base + 2]):
                arm, other = corners[at_start, 1] // 2, corners[at_end, 1] // 2
                if arm != other and relate(lines, base, arm)[1] * relate(lines, base, other)[1] > 0:
                    junctions[count, 0], junctions[count, 1], junctions[count, 2] = arm, base, other
                    count += 1
    return junctions[:count]


@compiled
def _are_parallel(lines: Lines, pairs: Indices) -> Mask:
    """True once for each pair of like direction and length: where the longer line comes first."""
    parallel = np.empty(len(pairs), np.bool_)
    for pair in range(len(pairs)):
        line, other = pairs[pair, 0], pairs[pair, 1]
        long, short = lines[line, LENGTH], lines[other, LENGTH]
        in_order = (long > short) | ((long == short) & (line < other))
        _, _, _, sine = relate(lines, line, other)
        parallel[pair] = in_order & (short >= PARALLEL_LENGTHS * long) & (abs(sine) <= _PARALLEL_SINE)
    return parallel


@compiled
def _overlap(offset: float, extent: float, other_extent: float) -> bool:
    """Whether two intervals, their middles `offset` apart, share enough of the shorter one."""
    return (extent + other_extent) / 2 - abs(offset) >= PARALLEL_OVERLAP * min(extent, other_extent)


@compiled
def _parallel_groups(lines: Lines, parallels: Indices, parents: Indices) -> Indices:
    """Join parallel lines that overlap along themselves or, as a slanted view shears them, along x or y."""
    groups = np.empty(len(lines), np.intp)
    groups[:] = -1
    for pair in range(len(parallels)):
        line, other = parallels[pair, 0], parallels[pair, 1]
        long, short = lines[line, LENGTH], lines[other, LENGTH]
        axis = X if abs(lines[line, DX]) > abs(lines[line, DY]) else Y  # across it, a line is nearly a point
        offset, scale = lines[other, axis] - lines[line, axis], abs(lines[line, DX + axis])
        along, _, _, _ = relate(lines, line, other)
        if _overlap(along, long, short) or _overlap(offset, scale * long, scale * short):
            parents[root(parents, line)] = root(parents, other)
            groups[line] = groups[other] = 0
    for line in range(len(lines)):
        if groups[line] == 0:
            groups[line] = root(parents, line)
    return groups


def _enclosed(points: Points, ends: Points, l_junctions: Indices) -> Indices:
    """The points in the parallelogram that an L's arms span, with repeats. A U spans those of its two Ls."""
    corners = (ends[l_junctions[:, 0]] + ends[l_junctions[:, 1]]) / 2
    arms = ends[l_junctions ^ 1] - corners[:, None]
    reach = np.sqrt((arms**2).sum(axis=2)).sum(axis=1) * (0.5 + ENCLOSURE_SLACK)
    pairs = near_pairs(corners + arms.sum(axis=1) / 2, reach, points)
    return pairs[_are_inside(corners, arms, points, pairs), 1]


@compiled
def _are_inside(corners: Points, arms: NDArray[np.float64], points: Points, pairs: Indices) -> Mask:
    inside = np.empty(len(pairs), np.bool_)
    for pair in range(len(pairs)):
        junction, point = pairs[pair, 0], pairs[pair, 1]
        x, y = points[point, X] - corners[junction, X], points[point, Y] - corners[junction, Y]
        ax, ay, bx, by = (
            arms[junction, 0, X],
            arms[junction, 0, Y],
            arms[junction, 1, X],
            arms[junction, 1, Y],
        )
        area = ax * by - ay * bx
        along_a, along_b = (x * by - y * bx) / area, (y * ax - x * ay) / area
        inside[pair] = (
            min(along_a, along_b) > -ENCLOSURE_SLACK and max(along_a, along_b) < 1 + ENCLOSURE_SLACK
        )
    return inside
