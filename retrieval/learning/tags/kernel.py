"""Ridge regression with a Gaussian kernel, and each example's score from a fit without it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cholesky, lapack

from retrieval.metric import Doubles, Floats, Metric

SHARPNESS = 1.2
"""Two random images have a squared distance of 1, and so a kernel of about exp(−SHARPNESS)."""


class Points(NamedTuple):
    """Images in a space in which a metric is the plain Euclidean distance."""

    rows: Floats
    squares: Floats
    """Each row's squared length, with the variance of the components that its image lacks."""

    @classmethod
    def of(cls, vectors: Floats, metric: Metric) -> Self:
        """A feature that an image lacks counts as it does for images on average."""
        layout = metric.layout
        weights = metric.weights / (2 * metric.weights @ layout.variance)
        rows = vectors - layout.mean.astype(np.float32)
        rows *= np.sqrt(weights).astype(np.float32)
        squares = np.einsum("ij,ij->i", rows, rows)
        for row in np.flatnonzero(np.isnan(squares)):
            lacking = np.isnan(rows[row])
            rows[row, lacking] = 0
            squares[row] = rows[row] @ rows[row] + weights[lacking] @ layout.variance[lacking]
        return cls(rows, squares)

    def to(self, others: "Points") -> Floats:
        """Squared distances, shape (these, others)."""
        squares = self.rows @ others.rows.T
        squares *= -2
        squares += self.squares[:, None]
        squares += others.squares
        return np.asarray(np.maximum(squares, 0, out=squares))


@dataclass(frozen=True, eq=False)
class Fit:
    examples: Points
    squares: Floats
    """The squared distances between the examples."""
    coefficients: Floats
    held_out: Doubles
    """Each example's score from a fit to all the others."""

    @classmethod
    def of(cls, examples: Points, targets: Doubles, noise: Doubles) -> Self:
        """An example with more noise counts for less. The cost is cubic in the number of examples."""
        squares = examples.to(examples)
        gram = similarity(squares).astype(np.float64)
        np.fill_diagonal(gram, 1 + noise)
        inverse_root, _ = lapack.dtrtri(cholesky(gram.T, lower=True, check_finite=False), lower=True)
        coefficients = (inverse_root @ targets) @ inverse_root
        # Leaving an example out moves its residual to its coefficient over the inverse's diagonal.
        held_out = targets - coefficients / np.einsum("ij,ij->j", inverse_root, inverse_root)
        return cls(examples, squares, coefficients.astype(np.float32), held_out)

    def scores(self, squares: Floats) -> Doubles:
        """The scores of images, from their squared distances to the examples."""
        return np.asarray(similarity(squares) @ self.coefficients, np.float64)


def similarity(squares: Floats) -> Floats:
    return np.asarray(np.exp(np.float32(-SHARPNESS) * squares))
