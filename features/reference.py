"""The fixed scales and default weights that make distances mean the same in every collection."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from features.descriptor import Descriptor, Floats

Doubles = NDArray[np.float64]

CALIBRATION = Path(__file__).with_name("calibration")
NEUTRAL_WEIGHT = 0.05
FAINT = 0.01
"""A mean squared offset below this is mostly noise, and is not stretched to full length."""


@dataclass(frozen=True)
class Whitening:
    """Turns a feature into the direction in which it departs from that of an average picture."""

    centre: Doubles
    matrix: Doubles
    """Damps what varies among pictures of one subject. Of all whitenings it is the one that changes each
    component least (ZCA), so their labels still hold."""

    def __call__(self, rows: Floats) -> Doubles:
        """(n, components) to the same shape."""
        # Saturation keeps one odd component from deciding a distance.
        offsets = np.tanh((rows - self.centre) @ self.matrix)
        # Without even lengths, average-looking pictures would be near to every query.
        return np.asarray(offsets / np.sqrt(FAINT + np.square(offsets).mean(axis=1, keepdims=True)))


@dataclass(frozen=True)
class Reference:
    scale: Doubles
    """What each component is divided by, last of all."""
    mean: Doubles
    variance: Doubles
    """Of each scaled component on the reference images. Variances are positive and total about 1."""
    weight: float
    """The feature's default weight. Those of the classical features sum to 1."""
    whitening: Whitening | None = None
    shift: float = 0.0
    """What the weight gains for a query that is surely of one object, and loses for one of a scene."""
    object_signs: Doubles | None = None
    """A slope for each component, and last an intercept, if the feature has a say in `object_likeness`."""

    def scaled(self, rows: Floats) -> Floats:
        """Transformed values (n, components) to ranking vectors."""
        return np.divide(self.whitening(rows) if self.whitening else rows, self.scale, dtype=np.float32)


def calibration_file(descriptor: Descriptor) -> Path:
    return CALIBRATION / f"{descriptor.key}.json"


@cache
def reference(descriptor: Descriptor) -> Reference:
    """The feature's shipped calibration. One that has none yet is left unscaled, with a small weight."""
    path, n = calibration_file(descriptor), len(descriptor.components)
    if not path.exists():
        return Reference(np.ones(n), np.zeros(n), np.full(n, 1 / n), NEUTRAL_WEIGHT)
    stored = json.loads(path.read_text())
    scale, mean, variance = (np.array(stored[name], np.float64) for name in ("scale", "mean", "variance"))
    if len(scale) != n:
        raise ValueError(f"{path.name} has {len(scale)} components, not {n}. Run benchmarks.calibrate again.")
    whitening = None
    if "matrix" in stored:
        whitening = Whitening(np.array(stored["centre"]), np.array(stored["matrix"]))
    signs = np.array(stored["object_signs"]) if "object_signs" in stored else None
    return Reference(scale, mean, variance, stored["weight"], whitening, stored.get("shift", 0.0), signs)


def object_likeness(references: Sequence[Reference], vectors: Sequence[Floats | Doubles]) -> Doubles:
    """From -1 for a scene or a texture to 1 for an object, given each feature's vectors (..., components).

    A feature that is NaN says nothing, so words and colours get 0, and with it the plain default weights.
    """
    signs = (
        np.nan_to_num(vector @ each.object_signs[:-1] + each.object_signs[-1])
        for each, vector in zip(references, vectors, strict=True)
        if each.object_signs is not None
    )
    return np.asarray(np.tanh(sum(signs)))


def to_vectors(descriptor: Descriptor, values: Floats) -> Floats:
    """Values (n, size) to ranking vectors (n, components)."""
    return reference(descriptor).scaled(descriptor.transform(values))


@cache
def vector_digest(descriptor: Descriptor) -> str:
    """A hash that changes with anything that changes the feature's ranking vectors, be it data or code.

    Code cannot be compared, so it is run on fixed values of many magnitudes. What it gives is summed and
    rounded, so that processors whose last bits differ nearly always agree. If they do not, an index is rebuilt.
    """
    generator = np.random.RandomState(0)  # Unlike the newer generators, its numbers never change.
    magnitudes = 10.0 ** np.arange(-3, 4)[:, None]
    values = (magnitudes * generator.rand(len(magnitudes), descriptor.size)).astype(np.float32)
    constants = reference(descriptor)
    with np.errstate(all="ignore"):
        transformed = descriptor.transform(values)
        results = np.nan_to_num([transformed, constants.scaled(transformed)], posinf=0, neginf=0)
    sums = (np.arcsinh(results, dtype=np.float64) * generator.randn(*results.shape)).sum(axis=(1, 2))

    digest = hashlib.sha256(repr((descriptor.key, descriptor.components, sums.round(3).tolist())).encode())
    whitening = (constants.whitening.centre, constants.whitening.matrix) if constants.whitening else ()
    for array in (constants.scale, constants.mean, constants.variance, *whitening):
        digest.update(array.tobytes())
    return digest.hexdigest()
