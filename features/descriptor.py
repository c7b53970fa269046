"""What a feature is: a name, a version, and a way from a picture to something that can be stored."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from features.frame import Frame

Floats = NDArray[np.float32]
Pixels = NDArray[np.uint8]

Kind = Literal["vector", "supplied", "fingerprint", "keypoints", "facts"]
"""What a feature is for. Rankings use those of the first two kinds."""
Distance = Literal["cosine", "euclidean"]


class FeatureUnavailable(Exception):
    """A feature cannot run at all, whatever the picture. The message names the cause and the remedy."""


@dataclass(frozen=True, kw_only=True)
class Feature(ABC):
    name: str
    version: str
    """Changes whenever `extract` gives another result. Stored images are then filled in again."""
    label: str
    """A word or two for people, such as "Edges"."""
    kind: Kind
    overlay: Callable[[Frame], Pixels] | None = None
    """An RGB picture of what the feature saw."""

    @property
    def key(self) -> str:
        """The name and the version as one word, which names calibration files."""
        return f"{self.name}-{self.version}"

    @abstractmethod
    def encode(self, frame: Frame) -> bytes:
        """What the database keeps for a picture. Raises an exception if the result is not fit to keep."""


def unchanged(values: Floats) -> Floats:
    return values


@dataclass(frozen=True, kw_only=True)
class Descriptor(Feature):
    """A feature whose values are a fixed number of floats."""

    kind: Kind = "vector"
    size: int
    """How many values `extract` returns."""
    components: tuple[str, ...] = ()
    """A label for each column that `transform` returns. If there are none, the values are numbered."""
    extract: Callable[[Frame], Floats]
    """The values as the method defines them, shape (size,). Always finite."""
    transform: Callable[[Floats], Floats] = unchanged
    """Values (n, size) to unscaled ranking vectors (n, len(components)), row by row."""
    paper_size: int | None = None
    """How many leading values the paper defines, if not all."""
    distance: Distance = "euclidean"
    weight: float = 0.05
    """Its share of the default ranking. For a built-in feature, the shipped calibration decides both of these."""

    def __post_init__(self) -> None:
        if not self.components:
            object.__setattr__(self, "components", tuple(f"dimension {n}" for n in range(self.size)))

    def encode(self, frame: Frame) -> bytes:
        values = np.asarray(self.extract(frame), "<f4")
        if values.shape != (self.size,):
            raise ValueError(f"`extract` returned the shape {values.shape}, not ({self.size},)")
        if not np.isfinite(values).all():
            raise ValueError("`extract` returned a value that is not finite")
        vectors = self.transform(values[None])
        if vectors.shape != (1, len(self.components)):
            raise ValueError(
                f"`transform` returned the shape {vectors.shape}, not (1, {len(self.components)})"
            )
        if not np.isfinite(vectors).all():
            raise ValueError("`transform` returned a value that is not finite")
        return values.tobytes()


@dataclass(frozen=True, kw_only=True)
class Record(Feature):
    """A feature with a format of its own, such as a list of keypoints, which only its own index reads."""

    extract: Callable[[Frame], bytes]

    def encode(self, frame: Frame) -> bytes:
        return self.extract(frame)
