"""How an image's lines are slanted, sized, placed and lit. A mirror image gives the same figures."""

import numpy as np
from numpy.typing import NDArray

from features.compiled import compiled
from features.descriptor import Pixels
from features.frame import mean_strength
from features.structure.lines import SHORTEST_LINE, midpoints
from features.structure.segments import DX, DY, LENGTH, Lines, X, Y

Doubles = NDArray[np.float64]

SLOPES = (0, 6, 20, 45, 70, 84, 90)
"""Bin centres in degrees from the horizontal: finest where built things lie."""
FRAGMENT_SLOPES = (0, 30, 60, 90)
LENGTHS = (8, 16, 32, 64)
KINDS = ("level", "slanted", "upright")
KIND_WIDTH = 25
"""A line stops counting as level, or as upright, this many degrees from it."""
BANDS = {"top": 1 / 6, "middle": 1 / 2, "bottom": 5 / 6}

PRIOR_LENGTH = 50.0
"""Pixels added to the total that divides a share or a mean, so that a few stray lines say little."""


def line_statistics(lines: Lines, segments: Lines, strength: Pixels) -> Doubles:
    """One value for each of `STATISTICS`. Lines count by their length."""
    height, width = strength.shape
    length, slope = lines[:, LENGTH].copy(), _slope(lines)
    total = length.sum() + PRIOR_LENGTH

    level, upright = np.maximum(1 - slope / KIND_WIDTH, 0), np.maximum(1 - (90 - slope) / KIND_WIDTH, 0)
    kinds = length * np.array([level, 1 - level - upright, upright])
    depth = (lines[:, Y] + 0.5) / height

    fragments = segments[segments[:, LENGTH] < SHORTEST_LINE]
    fragment_length = fragments[:, LENGTH].copy()
    fragment_total = fragment_length.sum() + PRIOR_LENGTH

    typical = np.log1p(mean_strength(strength))
    columns, rows = np.rint(midpoints(lines)).astype(np.intp).T
    contrast = np.log(strength.take(rows * width + columns, mode="clip") + 1.0) - typical
    prominence = contrast @ length / total

    return np.concatenate(
        [
            soft_histogram(slope, SLOPES, length) / total,
            soft_histogram(length, LENGTHS, length) / total,
            *(soft_histogram(depth, tuple(BANDS.values()), kind) / strength.size for kind in kinds),
            soft_histogram(_slope(fragments), FRAGMENT_SLOPES, fragment_length) / fragment_total,
            [len(segments) / strength.size],
            kinds @ np.log(length / SHORTEST_LINE) / (kinds.sum(axis=1) + PRIOR_LENGTH),
            [np.abs((lines[:, X] + 0.5) / width - 0.5) @ length / total],
            [prominence + typical, prominence, np.sqrt((contrast - prominence) ** 2 @ length / total)],
        ]
    )


AMOUNTS = (
    *(f"lines at {slope}°" for slope in SLOPES),
    *(f"lines of about {length} px" for length in LENGTHS),
    *(f"{kind} lines, {band}" for kind in KINDS for band in BANDS),
    *(f"fragments at {slope}°" for slope in FRAGMENT_SLOPES),
    "segment density",
)
"""Shares and densities."""
MEANS = (
    *(f"length of {kind} lines" for kind in KINDS),
    "lines towards the sides",
    "line contrast",
    "line prominence",
    "spread of line contrast",
)
STATISTICS = (*AMOUNTS, *MEANS)


def soft_histogram(values: Doubles, centres: tuple[float, ...], weights: Doubles) -> Doubles:
    """Split each weight between the two nearest of the ascending centres, so that no value flips a bin."""
    return _share_out(values, np.array(centres, np.float64), weights)


@compiled
def _share_out(values: Doubles, centres: Doubles, weights: Doubles) -> Doubles:
    histogram = np.zeros(len(centres))
    for index in range(len(values)):
        low = 0
        for inner in range(1, len(centres) - 1):
            low += values[index] > centres[inner]
        upper_share = min(max((values[index] - centres[low]) / (centres[low + 1] - centres[low]), 0.0), 1.0)
        histogram[low] += weights[index] * (1 - upper_share)
        histogram[low + 1] += weights[index] * upper_share
    return histogram


def _slope(lines: Lines) -> Doubles:
    """Degrees from the horizontal, 0 to 90."""
    return np.degrees(np.arctan2(np.abs(lines[:, DY]), np.abs(lines[:, DX])))
