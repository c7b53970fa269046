"""Weighted ridge regression, solved on whichever side is smaller."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from retrieval.metric import Doubles, Floats


def ridge(rows: Floats, targets: Doubles, weights: Doubles, penalty: float) -> Doubles:
    """The a (d,) that minimises Σ weights·(rows·a + intercept − targets)² + penalty·|a|²."""
    shares, roots = weights / weights.sum(), np.sqrt(weights)
    x = (rows - shares @ rows) * roots[:, None]
    y = (targets - shares @ targets) * roots
    dual = x.shape[0] < x.shape[1]
    gram = x @ x.T if dual else x.T @ x
    gram[np.diag_indices_from(gram)] += penalty
    solved = cho_solve(cho_factor(gram), y if dual else y @ x)
    return np.asarray(solved @ x if dual else solved)
