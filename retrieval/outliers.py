"""Telling the usual vectors from the wild ones, whatever their scale."""

from typing import NamedTuple

import numpy as np

from retrieval.metric import Doubles

MARGIN = 4
"""A vector is wild if it lies this many times as far from the centre as four fifths of them do."""


class Bulk(NamedTuple):
    """A ball that holds all but the wild vectors."""

    centre: Doubles
    radius: float

    def holds(self, rows: Doubles) -> np.ndarray:
        return lengths(rows - self.centre) <= self.radius


def bulk_of(sample: Doubles) -> Bulk:
    """It ignores the rows at the very centre, so that a flood of one vector does not make all others wild."""
    centre = np.median(sample[:: 1 + len(sample) // 100], axis=0)
    distances = lengths(sample - centre)
    others = distances[distances > 0]
    return Bulk(centre, MARGIN * float(np.quantile(others, 0.8, method="lower")) if len(others) else 0.0)


def lengths(rows: Doubles) -> Doubles:
    return np.asarray(np.sqrt(np.vecdot(rows, rows)))


def directions(rows: np.ndarray) -> Doubles:
    """Rows of length 1, in double precision. A row of zeros has no direction, and becomes NaN."""
    doubles = np.array(rows, np.float64)
    with np.errstate(invalid="ignore"):
        doubles /= lengths(doubles)[..., None]
    return doubles
