"""Structure: how many of an image's straight lines form corners and parallel groups.

Iqbal and Aggarwal's three shares (their equations 16 to 18), followed by statistics of the lines.
"""

import numpy as np

from features.canvas import dimmed, stroke
from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame
from features.structure.grouping import group
from features.structure.line_statistics import AMOUNTS, STATISTICS, line_statistics
from features.structure.lines import end_points, longer_lines
from features.structure.segments import find_segments

SHARES = ("L junctions", "U junctions", "significant parallel groups", "parallel groups")

LINE_COLOUR = "#cbd5e1"
PARALLEL_COLOUR = "#38bdf8"
SIGNIFICANT_COLOUR = "#4ade80"
L_COLOUR = "#fde047"
U_COLOUR = "#ff5470"


def extract(frame: Frame) -> Floats:
    """The share of the longer lines that is in each of `SHARES`, 0 with no lines; then the `STATISTICS`."""
    segments = find_segments(frame)
    lines = longer_lines(segments)
    shares = group(lines).memberships().sum(axis=1) / max(len(lines), 1)
    return np.concatenate([shares, line_statistics(lines, segments, frame.edge_strength)], dtype=np.float32)


def transform(values: Floats) -> Floats:
    """Square roots of the shares and densities. The means stay as they are."""
    amounts = len(SHARES) + len(AMOUNTS)
    return np.hstack([np.sqrt(values[:, :amounts]), values[:, amounts:]])


def overlay(frame: Frame) -> Pixels:
    """Each line in the colour of the last of these that it is in: a group, a significant one, an L, a U."""
    grouping = group(longer_lines(find_segments(frame)))
    paths = end_points(grouping.lines).reshape(-1, 2, 2)
    in_l, in_u, significant, grouped = grouping.memberships()
    colours = (U_COLOUR, L_COLOUR, SIGNIFICANT_COLOUR, PARALLEL_COLOUR, LINE_COLOUR)
    rank = np.select([in_u, in_l, significant, grouped], range(4), default=4)
    canvas = dimmed(frame)
    for index, colour in reversed(list(enumerate(colours))):
        stroke(canvas, paths[rank == index], colour, 1 if colour == LINE_COLOUR else 2)
    return canvas


STRUCTURE = Descriptor(
    name="structure",
    version="1",
    label="Straight lines",
    size=len(SHARES) + len(STATISTICS),
    components=(*SHARES, *STATISTICS),
    extract=extract,
    transform=transform,
    paper_size=3,
    overlay=overlay,
)
