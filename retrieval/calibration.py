"""The scale of a feature that ships with none, measured on the vectors themselves."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.metric import Doubles
from retrieval.outliers import bulk_of

SAMPLE = 512
"""The most vectors that a calibration needs."""
DRIFT = 0.5
"""A calibration is renewed once the centre has moved, or the spread has changed, by this share of the spread."""
VARIANCE_FLOOR = 0.001
"""As a share of the components' mean variance."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """A shift and one factor, which give the vectors a total variance of 1 and keep the order of all distances."""

    centre: Doubles
    gain: float
    variance: Doubles
    """Of each scaled component. Variances are positive."""
    count: int
    """How many vectors it was measured on."""

    @classmethod
    def neutral(cls, size: int) -> Self:
        return cls(np.zeros(size), 1.0, np.full(size, 1 / size), 0)

    @classmethod
    def of(cls, sample: Doubles) -> Self:
        """Measured on all but the wild rows of a sample (n, size).

        The centre and the gain keep few digits. Scaling then needs no rounding, and equal distances stay equal.
        """
        usual = sample[bulk_of(sample).holds(sample)]
        centre = usual.mean(axis=0).astype(np.float32).astype(np.float64)
        variance = np.square(usual - centre).mean(axis=0)
        if (
            usual == usual[0]
        ).all():  # Copies of one vector have no spread, so their length stands in for it.
            variance = np.full(len(centre), np.square(centre).mean() or 1 / len(centre))
        fraction, exponent = math.frexp(variance.sum() ** -0.5)
        gain = math.ldexp(round(fraction * 256) / 256, exponent)
        return cls(
            centre, gain, gain**2 * np.maximum(variance, VARIANCE_FLOOR * variance.mean()), len(sample)
        )

    def scaled(self, points: Doubles) -> Doubles:
        return (points - self.centre) * self.gain

    def unscaled(self, points: Doubles) -> Doubles:
        return points / self.gain + self.centre

    def is_outdated_by(self, fresh: "Calibration") -> bool:
        has_doubled = fresh.count > self.count and fresh.count >= min(2 * self.count, SAMPLE)
        has_moved = np.linalg.norm(self.scaled(fresh.centre)) > DRIFT
        has_stretched = max(self.gain / fresh.gain, fresh.gain / self.gain) > 1 + DRIFT
        return bool(has_doubled or has_moved or has_stretched)
