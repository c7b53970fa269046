"""What each window of a comparison says for and against two pictures being the same."""

from typing import NamedTuple

import cv2
import numpy as np

from retrieval.compiled import compiled
from retrieval.matching import geometry
from retrieval.matching.alignment import Comparison
from retrieval.matching.query import Query
from retrieval.matching.windows import PITCH, Windows
from retrieval.metric import Doubles, Floats

# Each pair is the range over which a window goes from not counting as such to counting fully.
ALIKE = (0.67, 0.87)
"""Correlation."""
PINNED = (1.6, 3.0)
"""How many times worse it fits anywhere else. An edge, or a line of small print, fits as well all along itself."""
DETAILED = (0.4, 1.2)
"""Contrast."""
ASTRAY = (1.5, 2.7)
"""Pixels that it has slid by. Some are allowed, since a solid thing or a bent print fits no homography."""
LOOSE = 0.25
"""The worth of a window that agrees but is not pinned."""
ONE_SIDED = 0.2
"""The weight of a window that is blank in only one picture, as where a caption is added or a background is not."""
EDGE, BLANK = 3, 1
"""The detail of a single pixel."""


class Evidence(NamedTuple):
    """Each array has a value from 0 to 1 for each window. A window that is blank in both pictures says nothing."""

    support: Floats
    """It agrees. Patterns count for little."""
    proof: Floats
    """It agrees, as nothing does by chance."""
    dissent: Floats
    rarity: Floats

    @property
    def agreement(self) -> float:
        """From 0 to 1. The middle counts most, since frames, captions and logos keep to the edges."""
        down, across = (np.sin(np.pi * np.arange(1, side + 1) / (side + 1)) for side in self.support.shape)
        support, dissent = down @ self.support @ across, down @ self.dissent @ across
        return float(support / (support + dissent + 1e-6))

    def in_the_middle(self) -> tuple[float, float]:
        """Over the middle half of each side: the share of windows that say something, and their agreement."""
        middle = tuple(slice(side // 4, side - side // 4) for side in self.support.shape)
        support, dissent = self.support[middle], self.dissent[middle]
        agreement = (support.sum() + 1) / (support.sum() + dissent.sum() + 1)  # A blank middle agrees.
        return float((support + dissent).mean()), float(agreement)


def evidence(comparison: Comparison, query: Query) -> Evidence:
    points = geometry.moved(centres(comparison), comparison.to_query)
    rarity = query.rarity_at(points).reshape(comparison.inside.shape)
    support, proof, dissent = _weighed(comparison.windows, comparison.inside)
    return Evidence(support * rarity**2, proof, dissent * np.sqrt(rarity), rarity)


def blank_share(comparison: Comparison) -> float:
    """Of the windows, those that have no detail in either picture."""
    detail = np.interp(comparison.windows.contrast.max(axis=-1), DETAILED, (0, 1))
    return float(1 - np.average(detail, weights=comparison.inside))


def own_edges(comparison: Comparison) -> float:
    """The area, in windows, on which each picture has an edge where the other is blank. It is the lesser of the two."""
    strengths = np.abs(comparison.details)
    nearby = np.stack([cv2.dilate(strength, np.ones((3, 3), np.uint8)) for strength in strengths])
    is_own = (strengths > EDGE) & (nearby[::-1] < BLANK)
    return float(is_own.sum(axis=(1, 2)).min() / PITCH**2)


def centres(comparison: Comparison) -> Doubles:
    """Of the windows, row by row, in the stored picture."""
    rows, columns = np.indices(comparison.inside.shape).reshape(2, -1)
    return geometry.moved(PITCH * (np.column_stack([columns, rows]) + 1) - 0.5, comparison.canvas)


@compiled
def _weighed(windows: Windows, inside: Floats) -> tuple[Floats, Floats, Floats]:
    likenesses, shifts, _, rivals, contrasts = windows
    support, proof, dissent = np.zeros((3, *inside.shape), np.float32)
    for row in range(inside.shape[0]):
        for column in range(inside.shape[1]):
            weight, likeness = _ramp(inside[row, column], (0.3, 1.0)), likenesses[row, column]
            ours, theirs = (
                _ramp(contrasts[row, column, 0], DETAILED),
                _ramp(contrasts[row, column, 1], DETAILED),
            )
            both, one = weight * min(ours, theirs), weight * abs(ours - theirs)
            in_place = 1 - _ramp(max(abs(shifts[row, column, 0]), abs(shifts[row, column, 1])), ASTRAY)
            alike = _ramp(likeness, ALIKE) * in_place
            pinned = _ramp((1 - rivals[row, column]) / (1.01 - min(likeness, 1)), PINNED)
            support[row, column] = (both + ONE_SIDED * one) * alike * (LOOSE + (1 - LOOSE) * pinned)
            proof[row, column] = (both + ONE_SIDED * one) * alike * pinned
            dissent[row, column] = (both + ONE_SIDED * one) * (1 - alike)
    return support, proof, dissent


@compiled
def _ramp(value: float, ends: tuple[float, float]) -> float:
    return min(max((value - ends[0]) / (ends[1] - ends[0]), 0.0), 1.0)
