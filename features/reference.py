"""The fixed scales and default weights that make distances mean the same in every collection."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from features.descriptor import Descriptor, Floats

CALIBRATION = Path(__file__).with_name("calibration")
NEUTRAL_WEIGHT = 0.05


@dataclass(frozen=True)
class Reference:
    scale: NDArray[np.float64]
    """What each component of the transformed values is divided by."""
    mean: NDArray[np.float64]
    variance: NDArray[np.float64]
    """Of each scaled component on the reference images. Variances are positive and total about 1."""
    weight: float
    """The feature's default weight. Those of the classical features sum to 1."""


def calibration_file(descriptor: Descriptor) -> Path:
    return CALIBRATION / f"{descriptor.key}.json"


@cache
def reference(descriptor: Descriptor) -> Reference:
    """The feature's shipped calibration. One that has none yet is left unscaled, with a small weight."""
    path = calibration_file(descriptor)
    if not path.exists():
        n = len(descriptor.components)
        return Reference(np.ones(n), np.zeros(n), np.full(n, 1 / n), NEUTRAL_WEIGHT)
    stored = json.loads(path.read_text())
    scale, mean, variance = (np.array(stored[name], np.float64) for name in ("scale", "mean", "variance"))
    if len(scale) != len(descriptor.components):
        raise ValueError(f"{path.name} does not fit the feature's components. Run benchmarks.calibrate.")
    return Reference(scale, mean, variance, stored["weight"])


def to_vectors(descriptor: Descriptor, values: Floats) -> Floats:
    """Values (n, size) to ranking vectors (n, components)."""
    return np.divide(descriptor.transform(values), reference(descriptor).scale, dtype=np.float32)
