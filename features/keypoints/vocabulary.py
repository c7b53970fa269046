"""From a keypoint's histograms to a short vector, and from that to six bytes that an index can hold.

Each half of the vector goes to the nearest of 256 centres, and the pair of them is its word (Babenko and Lempitsky
2012). Its code says on which side of the centre each component lies (Jégou, Douze and Schmid 2008).
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from features.descriptor import Floats

VERSION = "1"
"""Changes with the detector, the histograms or the fitted file."""
FILE = Path(__file__).parent.parent / "calibration" / f"keypoints-{VERSION}.npz"
WIDTH, CENTRES = 32, 256


@dataclass(frozen=True, eq=False)
class Vocabulary:
    mean: Floats
    projection: Floats
    """(histogram values, WIDTH). It keeps what tells keypoints apart, and drops what an edit changes."""
    centres: Floats
    """(2, CENTRES, WIDTH / 2)."""
    spreads: Floats
    """The same shape: how far a component lies from its centre, on average."""

    def vectors(self, histograms: Floats) -> Floats:
        """Rows of unit length."""
        vectors: Floats = (histograms - self.mean) @ self.projection
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def encode(self, vectors: Floats) -> tuple[NDArray[np.uint16], NDArray[np.uint32]]:
        """The word and the code of each row."""
        first, second = (
            (half @ centres.T - (centres * centres).sum(axis=1) / 2).argmax(axis=1)
            for half, centres in zip(np.hsplit(vectors, 2), self.centres, strict=True)
        )
        sides = vectors > np.hstack([self.centres[0, first], self.centres[1, second]])
        codes = np.packbits(sides, axis=1, bitorder="little").view("<u4")[:, 0]
        return (first * CENTRES + second).astype(np.uint16), codes


@cache
def shipped() -> Vocabulary:
    with np.load(FILE) as arrays:
        return Vocabulary(**arrays)
