"""Relevance feedback: from graded images to a new query point and two levels of weights."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from retrieval.metric import Doubles, Floats, Metric
from retrieval.ridge import ridge

BACKGROUND = 200
"""How many unjudged images a method wants to see."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that a session knows. Rows hold NaN for a feature that the image lacks."""

    start: Metric
    """The metric of round 0."""
    start_is_example: bool
    """Whether its point is an image. Words and colours only give a direction."""
    prior: Doubles
    """The feature weights to learn from. A feature with none stays out."""
    marked: Floats
    grades: Doubles
    """One for each marked row, from -3 to 3 and never 0."""
    background: Floats
    """Unjudged images, drawn at random from the collection."""


def learn(method: str, evidence: Evidence) -> Metric:
    """The metric that one of `METHODS` draws from the evidence. With no marks, that is the start."""
    if not len(evidence.marked):
        return evidence.start
    return METHODS[method](_completed(evidence))


def _completed(evidence: Evidence) -> Evidence:
    """The evidence with the query image among the marks, and the reference mean for what is missing."""
    start, marked, grades = evidence.start, evidence.marked, evidence.grades
    if evidence.start_is_example:
        marked = np.vstack([marked, start.point], dtype=np.float32)
        grades = np.append(grades, max(grades.max(), 1))

    def filled(rows: Floats) -> Floats:
        return np.where(np.isnan(rows), start.layout.mean.astype(np.float32), rows)

    return replace(evidence, marked=filled(marked), grades=grades, background=filled(evidence.background))


def _moments(evidence: Evidence) -> tuple[Doubles, Doubles]:
    liked = evidence.grades > 0
    rows, shares = evidence.marked[liked], evidence.grades[liked] / evidence.grades[liked].sum()
    mean = shares @ rows
    return mean, shares @ (rows - mean) ** 2


def mars(evidence: Evidence) -> Metric:
    layout = evidence.start.layout
    if (evidence.grades > 0).sum() < 2:
        return evidence.start
    mean, variance = _moments(evidence)
    w = 1 / np.sqrt(np.maximum(variance, 0.01 * layout.variance))
    w *= layout.spread(layout.total(layout.variance) / layout.total(w * layout.variance))
    parts = layout.total(w * (np.vstack([evidence.marked, evidence.background]) - mean) ** 2)
    judged = len(evidence.marked)
    near_top = parts[:judged] <= np.sort(parts, axis=0)[judged - 1]
    u = np.maximum(evidence.grades @ near_top, 0) * (evidence.prior > 0)
    return Metric(layout, mean, u / u.sum() if u.any() else evidence.prior, w)


def opl(evidence: Evidence) -> Metric:
    layout = evidence.start.layout
    if (evidence.grades > 0).sum() < 2:
        return evidence.start
    mean, variance = _moments(evidence)
    variance = np.maximum(variance, 0.01 * layout.variance)
    w = np.exp(layout.spread(layout.total(np.log(variance)) / layout.sizes)) / variance
    u = (evidence.prior > 0) / np.sqrt(layout.total(w * variance))
    return Metric(layout, mean, u / u.sum(), w)


def discriminant(evidence: Evidence) -> Metric:
    layout, liked = evidence.start.layout, evidence.grades > 0
    n = liked.sum()
    if not n:
        return evidence.start
    mean, variance = _moments(evidence)
    w = (layout.variance * (n + 5) / (n * variance + 5 * layout.variance)) ** 0.25
    w *= layout.spread(layout.total(layout.variance) / layout.total(w * layout.variance))
    scale = np.sqrt(layout.spread(evidence.prior) * w)
    offsets = (np.vstack([evidence.marked, evidence.background]) - mean) * scale
    rows = np.hstack([offsets, 2 * layout.total(offsets**2)], dtype=np.float32)
    unjudged = len(evidence.background)
    fitted = ridge(
        rows, np.append(liked, np.zeros(unjudged)), np.append(abs(evidence.grades), [0.3] * unjudged), 0.5
    )
    a, c = fitted[: layout.width], 2 * fitted[layout.width :]
    b = np.maximum(-c, abs(c).mean() / 2 + 1e-9)
    u = evidence.prior * b
    step = np.divide(a, 2 * layout.spread(b) * scale, out=np.zeros_like(a), where=scale > 0)
    return Metric(layout, mean + step, u / u.sum(), w)


METHODS: dict[str, Callable[[Evidence], Metric]] = {"default": discriminant, "mars": mars, "opl": opl}
