"""The record that every feature fills in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from features.frame import Frame

Floats = NDArray[np.float32]
Pixels = NDArray[np.uint8]


def unchanged(values: Floats) -> Floats:
    return values


@dataclass(frozen=True, kw_only=True)
class Descriptor:
    name: str
    version: str
    """Changes whenever `extract` gives other values. Stored images are then filled in again."""
    label: str
    """A word or two for people, such as "Edges"."""
    size: int
    """How many values `extract` returns."""
    components: tuple[str, ...]
    """A label for each column that `transform` returns."""
    extract: Callable[[Frame], Floats]
    """The values as the method defines them, shape (size,). Always finite."""
    transform: Callable[[Floats], Floats] = unchanged
    """Values (n, size) to unscaled ranking vectors (n, len(components)), row by row."""
    paper_size: int | None = None
    """How many leading values the paper defines, if not all."""
    overlay: Callable[[Frame], Pixels] | None = None
    """An RGB picture of what the feature saw."""

    @property
    def key(self) -> str:
        return f"{self.name}-{self.version}"
