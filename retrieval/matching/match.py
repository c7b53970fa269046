"""Where a query lies in a stored image."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from retrieval.matching import geometry
from retrieval.metric import Doubles


@dataclass(frozen=True, eq=False)
class Match:
    """Coordinates are fractions of each picture's width and height."""

    image: int
    score: float
    transform: Doubles
    """3×3, from the query to the image."""
    query_outline: Doubles
    outline: Doubles

    @property
    def query_share(self) -> float:
        return min(1.0, geometry.area(self.query_outline))

    @property
    def share(self) -> float:
        return min(1.0, geometry.area(self.outline))

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.transform) < 0)

    def rank(self) -> tuple[float, int]:
        """The strongest sorts first, and then the oldest."""
        return -self.score, self.image

    def from_region(self, x: float, y: float, width: float, height: float) -> Self:
        """The same match for the whole picture, if the query was this part of it."""
        to_whole = geometry.scaling(width, height, (x, y))
        return replace(
            self,
            transform=self.transform @ geometry.inverse(to_whole),
            query_outline=geometry.moved(self.query_outline, to_whole).clip(0, 1),
        )
