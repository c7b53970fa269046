"""An order for rows that puts similar images side by side, so that the scan abandons them together."""

import numpy as np

from retrieval.metric import Floats, Ids
from retrieval.scan.kernel import TILE
from retrieval.scan.lanes import BLOCK

AXES = 32


def principal_axes(sample: Floats) -> Floats:
    """The directions in which `sample` (n, width) varies most, as (width, AXES or fewer)."""
    centred = sample - sample.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :AXES].astype(np.float32)


def similar_together(points: Floats) -> Ids:
    """Split the points in two, again and again, always between tiles or blocks."""
    order = np.arange(len(points))
    pending = [(0, len(points))]
    while pending:
        start, end = pending.pop()
        if end - start > BLOCK:
            rows = order[start:end]
            along = _between_two_means(points[rows])
            unit = TILE if len(rows) > TILE else BLOCK
            units = -(-len(rows) // unit)
            # Near the natural cut, but never so lopsided that the splitting becomes quadratic.
            margin = max(1, units // 8)
            cut = unit * min(max(round(np.count_nonzero(along < 0) / unit), margin), units - margin)
            order[start:end] = rows[np.argpartition(along, cut)]
            pending += [(start, start + cut), (start + cut, end)]
    return order


def _between_two_means(points: Floats) -> Floats:
    """Each point's signed place on the line through two cluster centres, which lie either side of 0."""
    sample = points[:: 1 + len(points) // 1024]
    middle = sample.mean(axis=0)
    centred = sample - middle
    direction = centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(3):
        direction = np.sign(centred @ direction) @ centred
    return (points - middle) @ direction  # type: ignore[no-any-return]
