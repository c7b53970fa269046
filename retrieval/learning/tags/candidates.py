"""Where to scan for the images that are worth a tag's close attention."""

from dataclasses import replace

import numpy as np

from retrieval.learning.tags.kernel import similarity
from retrieval.learning.tags.lesson import Model
from retrieval.metric import Floats, Ids, Mask, Metric
from retrieval.scan.joint import JointIndex

MOST_KINDS = 4
SPLIT_GAIN = 0.25
"""A tag's images are of two kinds if parting them explains this share of their variance, beyond chance."""
LEAST_PULL = 0.3
"""This keeps a scan's point near its images when the good and the bad examples cancel out."""


def scans(model: Model) -> list[Metric]:
    """A metric for each kind of image under the tag. One point between two kinds would find neither."""
    good = np.flatnonzero(model.targets > 0)
    kinds = [good]
    settled: list[Ids] = []
    while kinds:
        kind = kinds.pop(0)
        is_apart = _parting(model.fit.squares[np.ix_(kind, kind)])
        if is_apart.any() and len(kinds) + len(settled) + 2 <= MOST_KINDS:
            kinds += [kind[is_apart], kind[~is_apart]]
        else:
            settled.append(kind)
    return [_uphill(model, kind) for kind in settled]


def nearest(index: JointIndex, metrics: list[Metric], allowed: Mask, count: int) -> Ids:
    """Up to `count` allowed images, shared out between the metrics."""
    found = np.empty(0, np.int64)
    allowed = allowed.copy()
    for done, metric in enumerate(metrics):
        share = (count - len(found)) // (len(metrics) - done)
        found = np.append(found, index.search(metric, share, allowed).ids)
        allowed[found] = False
    return found


def _parting(squares: Floats) -> Mask:
    """Two-means on squared distances. It marks one of the two parts, or nothing if they are no two kinds."""
    count = len(squares)
    nothing = np.zeros(count, bool)
    if count < 4:
        return nothing
    outermost = squares.sum(axis=1).argmax()
    is_apart = squares[outermost] < squares[squares[outermost].argmax()]
    for _ in range(4):
        if is_apart.all() or not is_apart.any():
            return nothing
        to_one, to_other = _to_centre(squares, is_apart), _to_centre(squares, ~is_apart)
        is_apart = to_one < to_other
    within = np.minimum(to_one, to_other).sum() / (count - 2)
    overall = _to_centre(squares, ~nothing).sum() / (count - 1)
    return is_apart if within < (1 - SPLIT_GAIN) * overall else nothing


def _to_centre(squares: Floats, among: Mask) -> Floats:
    """Each point's squared distance to the mean of some of them."""
    shares = (among / among.sum()).astype(np.float32)
    means = squares @ shares
    return np.asarray(means - means @ shares / 2)


def _uphill(model: Model, kind: Ids) -> Metric:
    """The centre of some examples, after one step of mean shift towards a higher score."""
    layout = model.metric.layout
    vectors = np.where(np.isnan(model.vectors), model.metric.point.astype(np.float32), model.vectors)
    if len(kind):
        centre = vectors[kind].mean(axis=0)
        squares = _to_centre(model.fit.squares, np.isin(np.arange(len(vectors)), kind))
    else:
        centre, squares = layout.mean.astype(np.float32), model.fit.examples.squares
    pulls = model.fit.coefficients * similarity(squares)
    step = (pulls @ vectors - pulls.sum() * centre) / max(pulls.sum(), LEAST_PULL)
    return replace(model.metric, point=(centre + step).astype(np.float64))
