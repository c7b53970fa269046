"""Relevance feedback: from graded images to a new query point and two levels of weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from retrieval.learning.ridge import ridge
from retrieval.metric import Doubles, Floats, Ids, Layout, Metric
from retrieval.scan.index import Index
from retrieval.scan.joint import JointIndex

BACKGROUND = 256
"""How many unjudged images a method wants to see."""

VARIANCE_FLOOR = 0.01
"""Of `mars` and `opl`, as a share of the reference variance."""

# The default method, which docs/feedback.md describes step by step.
REFERENCE_EXAMPLES = 5  # the reference variance counts as this many marked images
RADIUS_GAIN = 3.0  # lets the regression lean on the radii more cheaply than on the offsets
UNJUDGED_WEIGHT = 0.25  # beside a mark of grade 1
PENALTY = 0.9
LEAST_CURVATURE = 0.25
TRUST_IN_START = 0.03  # the relevance that one standard deviation of the first ranking is worth
NARROW, BROAD = 0.06, 0.1  # the spreads of the unjudged images between which a search turns broad
RETREATS = 0.2, 1.7  # how far a narrow and a broad search back away, in distances to the irrelevant mean


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that a session knows. Rows hold NaN for a feature that the image lacks."""

    start: Metric
    """The metric of round 0."""
    start_is_example: bool
    """Whether its point is an image. Words and colours only give a direction."""
    prior: Doubles
    """The feature weights to learn from, unless an image's own are in `start`. A feature with none stays out."""
    marked: Floats
    grades: Doubles
    """One for each marked row, from -3 to 3 and never 0."""
    background: Floats
    """Unjudged images, drawn at random from the collection."""


@dataclass(frozen=True, eq=False)
class Sample:
    """The evidence as one table: the marks, the query if it is an image, and then the unjudged images."""

    start: Metric
    prior: Doubles
    rows: Floats
    grades: Doubles
    """0 for the unjudged."""

    def relevant_moments(self) -> tuple[Doubles, Doubles]:
        """The mean and variance of the relevant rows, weighted by grade."""
        liked = self.grades > 0
        rows, shares = self.rows[liked], self.grades[liked] / self.grades[liked].sum()
        mean = shares @ rows
        return mean, shares @ (rows - mean) ** 2


def gather_evidence(
    index: Index | JointIndex,
    start: Metric,
    start_is_example: bool,
    prior: Doubles,
    marked: Ids,
    grades: Doubles,
    query_ids: Sequence[int] = (),
) -> Evidence:
    """The evidence of some marks, with a background drawn from the images that are neither marked nor the query."""
    unjudged = index.sample(BACKGROUND, excluding=np.append(marked, np.array(query_ids, np.int64)))
    return Evidence(start, start_is_example, prior, index.vectors(marked), grades, index.vectors(unjudged))


def learn(method: str, evidence: Evidence) -> Metric:
    """The metric that one of `METHODS` draws from the evidence. With no marks, that is the start."""
    start = evidence.start
    if not len(evidence.grades):
        return start
    query = [start.point] if evidence.start_is_example else []
    rows = np.vstack([evidence.marked, *query, evidence.background], dtype=np.float32)
    np.copyto(rows, start.layout.mean.astype(np.float32), where=np.isnan(rows))
    best_grade = [max(evidence.grades.max(), 1.0)] * len(query)
    grades = np.concatenate([evidence.grades, best_grade, np.zeros(len(evidence.background))])
    prior = start.feature_weights if evidence.start_is_example else evidence.prior
    return METHODS[method](Sample(start, prior, rows, grades))


def mars(sample: Sample) -> Metric:
    """w = 1/σ; a feature earns the grades of images that it alone ranks near the top (Rui et al. 1998)."""
    if np.count_nonzero(sample.grades > 0) < 2:
        return _unweighted(sample)
    layout, (mean, variance) = sample.start.layout, sample.relevant_moments()
    w = _balanced(layout, np.maximum(variance, VARIANCE_FLOOR * layout.variance) ** -0.5)
    parts = layout.total(w * (sample.rows - mean) ** 2)
    near_top = parts <= np.sort(parts, axis=0)[np.count_nonzero(sample.grades > 0) - 1]
    earned = np.maximum(sample.grades @ near_top, 0) * (sample.prior > 0)
    return Metric(layout, mean, earned / earned.sum() if earned.any() else sample.prior, w)


def opl(sample: Sample) -> Metric:
    """The weights that minimise the relevant images' summed distance (Rui and Huang 2000, diagonal form)."""
    if np.count_nonzero(sample.grades > 0) < 2:
        return _unweighted(sample)
    layout, (mean, variance) = sample.start.layout, sample.relevant_moments()
    variance = np.maximum(variance, VARIANCE_FLOOR * layout.variance)
    geometric_mean = np.exp(layout.total(np.log(variance)) / layout.sizes)
    w = layout.spread(geometric_mean) / variance
    u = (sample.prior > 0) / np.sqrt(layout.total(w * variance))
    return Metric(layout, mean, u / u.sum(), w)


def discriminant(sample: Sample) -> Metric:
    """Regress relevance on each image's offsets and squared radii, and read the fit as a distance."""
    start, layout, grades = sample.start, sample.start.layout, sample.grades
    liked, disliked = grades > 0, grades < 0
    n = np.count_nonzero(liked)
    centre, variance = sample.relevant_moments() if n else (layout.mean, layout.variance)
    w = _balanced(layout, (n * variance + REFERENCE_EXAMPLES * layout.variance) ** -0.25)
    u = sample.prior * np.sqrt(_contrast(sample, centre, w))
    scale = np.sqrt(layout.spread(u / u.sum()) * w)

    columns = np.empty((len(grades), layout.width + len(u)), np.float32)
    offsets = np.subtract(sample.rows, centre.astype(np.float32), out=columns[:, : layout.width])
    offsets *= scale.astype(np.float32)
    columns[:, layout.width :] = RADIUS_GAIN * layout.total(np.square(offsets))

    breadth, resemblance = _breadth(offsets[grades == 0]) if n else (0.0, np.zeros(1))
    # If much of the collection were wanted, few of the results would have been wrong.
    breadth *= (n / np.count_nonzero(grades)) ** 2
    trust, expected = _expectation(sample)
    surprise = liked - expected
    surprise[grades == 0] = breadth * resemblance
    # In a broad search mistakes are rare, and the few that were marked are all that shows where it ends.
    rarity = max(1.0, n / max(1, int(np.count_nonzero(disliked)))) ** breadth
    counts = np.select([liked, disliked], [grades, -grades * rarity], UNJUDGED_WEIGHT)
    fitted = ridge(columns, surprise, counts, PENALTY)
    slope, curvature = fitted[: layout.width], -RADIUS_GAIN * fitted[layout.width :]
    # A distance must curve upwards in every feature. That also keeps the point near the centre,
    # except that words go on leading until some image is relevant.
    curvature = np.maximum(curvature, 0) + (LEAST_CURVATURE * (1 - breadth / 2) if n else LEAST_CURVATURE / 5)

    learned, kept = layout.spread(curvature) * scale**2, trust * start.weights
    pull = slope * scale / 2 + kept * (start.point - centre)
    weights = learned + kept
    step = np.divide(pull, weights, out=np.zeros(layout.width), where=weights > 0)
    if n and disliked.any():
        step += np.interp(breadth, [0, 1], RETREATS) * (centre - sample.rows[disliked].mean(axis=0))
    return _two_levels(layout, centre + step, weights)


def _breadth(unjudged: Floats) -> tuple[float, Doubles]:
    """How far the wanted images are a large part of the collection, and how like them each unjudged image is.

    Both run from 0 to 1. `unjudged` holds offsets from the centre of the relevant images. Put them on a line,
    with their own mean at 0 and that centre at 1. The more of them are wanted, the more widely they spread.
    """
    if len(unjudged) < BACKGROUND / 8:
        return 0.0, np.zeros(len(unjudged))
    mean = unjudged.mean(axis=0)
    line = mean / (mean @ mean + 1e-9)
    places = 1 - unjudged @ line
    # With few components they spread widely by chance alone, which says nothing.
    spread = places.var() - unjudged.var(axis=0) @ line**2
    return float(np.interp(spread, [NARROW, BROAD], [0, 1])), np.interp(places, [0.2, 0.8], [0, 1])


def _contrast(sample: Sample, centre: Doubles, w: Doubles) -> Doubles:
    """By feature, how much farther from the centre the irrelevant images lie than the relevant ones."""
    layout = sample.start.layout
    usual = layout.variance + (layout.mean - centre) ** 2

    def radius(rows: Floats) -> Doubles:
        squares = np.square(rows - centre.astype(np.float32)).sum(axis=0) + REFERENCE_EXAMPLES * usual
        return layout.total(w * squares) / (len(rows) + REFERENCE_EXAMPLES)

    return radius(sample.rows[sample.grades < 0]) / radius(sample.rows[sample.grades > 0])


def _expectation(sample: Sample) -> tuple[float, Doubles]:
    """The relevance that round 0 predicts for each row, and its fall per unit of squared distance."""
    start = sample.start
    squares = np.square(sample.rows - start.point.astype(np.float32)) @ start.weights.astype(np.float32)
    trust = TRUST_IN_START / (float(squares.std()) + 1e-3)
    return trust, trust * (squares.mean(dtype=np.float64) - squares)


def _unweighted(sample: Sample) -> Metric:
    """The starting weights, at the one relevant image if there is one."""
    if not np.any(sample.grades > 0):
        return sample.start
    return replace(sample.start, point=sample.relevant_moments()[0], feature_weights=sample.prior)


def _balanced(layout: Layout, w: Doubles) -> Doubles:
    """Component weights rescaled so that each feature keeps its total variance on the reference images."""
    return w * layout.spread(layout.total(layout.variance) / layout.total(w * layout.variance))


def _two_levels(layout: Layout, point: Doubles, weights: Doubles) -> Metric:
    """Split one weight per component into feature weights and balanced component weights."""
    u = layout.total(weights * layout.variance) / layout.total(layout.variance)
    w = np.divide(weights, layout.spread(u), out=np.ones(layout.width), where=layout.spread(u) > 0)
    return Metric(layout, point, u / u.sum(), w)


METHODS: dict[str, Callable[[Sample], Metric]] = {"default": discriminant, "mars": mars, "opl": opl}
