"""From a model's embeddings to ranking vectors, by constants that `benchmarks.calibrate_semantic` fits."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from features.descriptor import Floats
from features.reference import CALIBRATION


@dataclass(frozen=True, eq=False)
class Centring:
    """All photos share much of their embedding. Angles seen from their mean tell them apart better."""

    picture_mean: Floats
    text_mean: Floats
    """Of everyday words, shape (size,). Zero if the model has no text."""
    damping: Floats
    """D, shape (k, size): x − DᵀD·x shortens the directions in which pictures of one theme differ most."""

    def vectors(self, values: Floats) -> Floats:
        """Embeddings (n, size) to unit vectors (n, size)."""
        # In doubles, so that the rounding of a matrix product does not make a row depend on its neighbours.
        offsets = np.subtract(values, self.picture_mean, dtype=np.float64)
        offsets -= offsets @ self.damping.T @ self.damping
        lengths = np.linalg.norm(offsets, axis=-1, keepdims=True)
        return np.asarray(offsets / np.maximum(lengths, 1e-12), np.float32)

    def among_pictures(self, text: Floats) -> Floats:
        """Words lie far from all pictures, so keep only how these words differ from others."""
        return text - self.text_mean + self.picture_mean


def centring_file(version: str) -> Path:
    return CALIBRATION / f"semantic-{version}.npz"


@cache
def centring(version: str) -> Centring:
    with np.load(centring_file(version)) as stored:
        return Centring(**stored)
