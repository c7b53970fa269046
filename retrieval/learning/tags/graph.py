"""Spreading scores between neighbours, so that a chain of similar images leads to those unlike any example."""

import numpy as np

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
    np.fill_diagonal(squares, np.inf)
    if not neighbours:
        return scores
    reach = np.partition(squares, neighbours - 1, axis=1)[:, neighbours - 1]
    outward = squares[len(marks) :]
    links = np.add(outward <= reach[len(marks) :, None], outward <= reach, dtype=np.float32)
    links *= np.exp(np.float32(-SHARPNESS) * (outward - outward.min(axis=1, keepdims=True)))
    links /= links.sum(axis=1, keepdims=True)
    current = scores
    for _ in range(STEPS):
        nearby = links @ np.concatenate([marks, current], dtype=np.float32)
        current = scores + SHARE_FROM_NEIGHBOURS * (nearby - scores)
    return current
