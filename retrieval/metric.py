"""The two-level weighted Euclidean distance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ids = NDArray[np.int64]
Mask = NDArray[np.bool_]
Real = TypeVar("Real", np.float32, np.float64)


@dataclass(frozen=True, eq=False)
class Layout:
    """Where each feature's components lie in an image's one long vector."""

    names: tuple[str, ...]
    sizes: tuple[int, ...]
    mean: Doubles
    variance: Doubles
    """Of each component, on the reference images. Variances are positive."""

    @property
    def width(self) -> int:
        return sum(self.sizes)

    @cached_property
    def slices(self) -> dict[str, slice]:
        ends = accumulate(self.sizes)
        return {name: slice(end - n, end) for name, n, end in zip(self.names, self.sizes, ends, strict=True)}

    def only(self, names: Sequence[str]) -> "Layout":
        if tuple(names) == self.names:
            return self
        parts = [self.slices[name] for name in names]
        return Layout(
            names=tuple(names),
            sizes=tuple(part.stop - part.start for part in parts),
            mean=np.concatenate([[], *(self.mean[part] for part in parts)]),
            variance=np.concatenate([[], *(self.variance[part] for part in parts)]),
        )

    def spread(self, by_feature: Doubles) -> Doubles:
        """(features,) to (width,): each feature's number, repeated for its components."""
        return np.repeat(by_feature, self.sizes)

    def total(self, by_component: Doubles | Floats) -> Doubles:
        """(..., width) to (..., features): the sum within each feature."""
        return np.add.reduceat(by_component, [part.start for part in self.slices.values()], axis=-1)


@dataclass(frozen=True, eq=False)
class Metric:
    """A query point q, feature weights u that sum to 1, and component weights w."""

    layout: Layout
    point: Doubles
    feature_weights: Doubles
    component_weights: Doubles

    @cached_property
    def weights(self) -> Doubles:
        """Both levels multiplied out, shape (width,)."""
        return self.layout.spread(self.feature_weights) * self.component_weights

    @cached_property
    def expected_squares(self) -> Doubles:
        """Each component's weighted square for the reference images on average, shape (width,)."""
        return self.weights * (self.layout.variance + (self.layout.mean - self.point) ** 2)

    def within(self, layout: Layout) -> "Metric":
        """The same metric in a layout with fewer or more features. Those that it gains have no weight."""
        if layout.names == self.layout.names:
            return self
        point, u, w = layout.mean.copy(), np.zeros(len(layout.names)), np.ones(layout.width)
        for name, weight in zip(self.layout.names, self.feature_weights, strict=True):
            if name in layout.slices:
                old, new = self.layout.slices[name], layout.slices[name]
                point[new], w[new] = self.point[old], self.component_weights[old]
                u[layout.names.index(name)] = weight
        return Metric(layout, point, u, w)

    def parts(self, vectors: Floats) -> Doubles:
        """Each feature's part of the squared distance, (n, width) to (n, features).

        An image that lacks a feature holds NaN there, and gets the part that images get on average.
        """
        squares = vectors - self.point  # Each step is in place, since a page may have a thousand rows.
        squares *= squares
        squares *= self.weights
        np.copyto(squares, self.expected_squares, where=np.isnan(vectors))
        return self.layout.total(squares)

    def distances(self, vectors: Floats) -> Doubles:
        """NaN for an image that lacks every feature that has weight."""
        has_any = ~np.isnan(vectors[..., self.weights > 0]).all(axis=-1)
        return np.where(has_any, np.sqrt(self.parts(vectors).sum(axis=-1)), np.nan)


def mean_of(vectors: NDArray[Real]) -> NDArray[Real]:
    """The mean of each component over the rows that have it, and NaN if none has."""
    counts = np.count_nonzero(~np.isnan(vectors), axis=0)
    sums = np.nansum(vectors, axis=0)
    return np.asarray(np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0))
