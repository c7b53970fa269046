"""Weighted ridge regression, solved on whichever side is smaller."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from retrieval.metric import Doubles, Floats

ROUNDING = 1e-4
"""The share of the diagonal that is added to it, so that float32 cannot make the matrix indefinite."""


def ridge(rows: Floats, targets: Doubles, weights: Doubles, penalty: float) -> Doubles:
    """The a (d,) that minimises Σ weights·(rows·a + intercept − targets)² + penalty·|a|².

    `rows` (n, d) is overwritten. The cost is n·d·min(n, d).
    """
    shares, roots = weights / weights.sum(), np.sqrt(weights)
    rows -= shares.astype(np.float32) @ rows
    rows *= roots.astype(np.float32)[:, None]
    y = ((targets - shares @ targets) * roots).astype(np.float32)
    dual = rows.shape[0] < rows.shape[1]
    gram = rows @ rows.T if dual else rows.T @ rows
    np.fill_diagonal(gram, gram.diagonal() * (1 + ROUNDING) + penalty)
    factor = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    solved = cho_solve(factor, y if dual else y @ rows, check_finite=False)
    return np.asarray(solved @ rows if dual else solved, np.float64)
