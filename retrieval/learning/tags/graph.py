"""Spreading scores between neighbours, so that a chain of similar images leads to those unlike any example."""

import numpy as np
from scipy.sparse import csr_array

from retrieval.metric import Doubles, Floats

NEIGHBOURS = 20
SHARPNESS = 5.0
SHARE_FROM_NEIGHBOURS = 0.65
STEPS = 4


def spread(marked: Floats, across: Floats, unmarked: Floats, marks: Doubles, scores: Doubles) -> Doubles:
    """New scores for some unmarked images, on the graph that joins each image to its nearest.

    The squared distances are among the marked (m, m), from the unmarked to them (n, m), and among the
    unmarked (n, n). The marked images keep their `marks` (m,).
    """
    squares = np.block([[marked, across.T], [across, unmarked]])
    # In a small collection, a full set of neighbours would join unlike images.
    neighbours = min(NEIGHBOURS, len(squares) // 8)
    if not neighbours:
        return scores
    np.fill_diagonal(squares, np.inf)
    links = _links(squares, len(marks), neighbours)
    totals, current = links.sum(axis=1), scores
    for _ in range(STEPS):
        nearby = links @ np.concatenate([marks, current]) / totals
        current = scores + SHARE_FROM_NEIGHBOURS * (nearby - scores)
    return current


def _links(squares: Floats, marked: int, neighbours: int) -> csr_array:
    """The weights from each unmarked image to all, shape (n, m + n). A link that both ends choose counts twice."""
    reach = np.partition(squares, neighbours - 1, axis=1)[:, neighbours - 1]
    outward, own_reach = squares[marked:], reach[marked:]
    rows, columns = np.divmod(np.flatnonzero(outward <= np.maximum(own_reach[:, None], reach)), len(squares))
    lengths = outward[rows, columns]
    weights = np.exp(-SHARPNESS * (lengths - outward.min(axis=1)[rows]), dtype=np.float64)
    weights[lengths <= np.minimum(own_reach[rows], reach[columns])] *= 2
    starts = np.searchsorted(rows, np.arange(len(outward) + 1))
    return csr_array((weights, columns, starts), shape=outward.shape)
