"""Classifiers learned from a few examples a class.

    classifier = fit(method, examples, labels, layout, feature_weights)    # ranking vectors
    classifier = fit(method, examples, labels)                             # the papers' raw values
    classifier.scores(rows)                                                # (m, d) to (m, classes)

`labels` are 0 to classes − 1, each at least once. Features with no weight are never read. A row that
lacks a feature (NaN) is taken to be like the examples' mean there, so every score is finite.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from retrieval.compiled import compiled
from retrieval.metric import Doubles, Floats, Ids, Layout

Rule = Callable[[Doubles], Doubles]
"""Offsets from the examples' mean (m, d) to scores (m, classes)."""

SHRINKAGE = 0.35
"""What the default adds to the examples' scatter, whose rows are shorter than 1."""
TEMPERING = 0.75
"""The power of the feature weights that the default starts from, so that minor features get a hearing."""
CONFIDENCE = 0.35
"""Scales its log odds, so that posteriors are about as often right as they claim."""
CERTAIN = 30.0
"""Log odds beyond which a posterior differs from 1 by less than 1e-13."""


@dataclass(frozen=True, eq=False)
class Classifier:
    columns: Ids
    centre: Doubles
    rule: Rule

    def scores(self, rows: Floats) -> Doubles:
        """Each class's g, (m, d) to (m, classes). The largest names the class; best matches sort by it."""
        return self.rule(_offsets(rows, self.columns, self.centre))


def fit(
    method: str,
    examples: Floats,
    labels: Ids,
    layout: Layout | None = None,
    feature_weights: Doubles | None = None,
) -> Classifier:
    weights = np.ones(examples.shape[1])
    if layout is not None and feature_weights is not None:
        weights = layout.spread(feature_weights)
    columns = np.flatnonzero(weights)
    used = examples[:, columns]
    centre = np.nansum(used, axis=0, dtype=np.float64) / np.maximum(np.sum(~np.isnan(used), axis=0), 1)
    return Classifier(
        columns, centre, METHODS[method](_offsets(examples, columns, centre), labels, weights[columns])
    )


def nearest(examples: Doubles, labels: Ids, weights: Doubles) -> Rule:
    """g is minus the distance to the class's nearest example."""
    classes = [(own * weights, own**2 @ weights) for own in _by_class(examples, labels)]

    def rule(rows: Doubles) -> Doubles:
        least = np.stack([(norms - 2 * (rows @ own.T)).min(axis=1) for own, norms in classes], axis=1)
        squares = least + _weighted_squares(rows, weights)[:, None]
        return np.asarray(-np.sqrt(np.maximum(squares, 0)))

    return rule


def bayes(examples: Doubles, labels: Ids, weights: Doubles) -> Rule:
    """A Gaussian per class with equal priors; g is the log posterior (Iqbal and Aggarwal).

    Each covariance is the maximum-likelihood one plus a ridge, which fades as examples outnumber
    dimensions. It is held as principal axes, so the cost is linear in the dimensions.
    """
    scale, (n, d) = np.sqrt(weights), examples.shape
    ridge = ((examples * scale).var(axis=0).mean() or 1.0) * d / (d + 3 * n)
    gaussians = []
    for own in _by_class(examples * scale, labels):
        _, lengths, axes = np.linalg.svd(own - own.mean(axis=0), full_matrices=False)
        gaussians.append((own.mean(axis=0), axes, lengths**2 / len(own)))

    def log_likelihood(rows: Doubles, mean: Doubles, axes: Doubles, variances: Doubles) -> Doubles:
        offsets = rows - mean
        explained = (offsets @ axes.T) ** 2 @ (variances / (variances + ridge))
        return np.asarray(-((_squares(offsets) - explained) / ridge + np.log1p(variances / ridge).sum()) / 2)

    def rule(rows: Doubles) -> Doubles:
        scaled = rows * scale
        return log_posterior(np.stack([log_likelihood(scaled, *each) for each in gaussians], axis=1))

    return rule


def discriminant(examples: Doubles, labels: Ids, weights: Doubles) -> Rule:
    """Linear discriminant analysis with a shrunken covariance; g is the log posterior.

    Rows are first drawn towards the unit sphere, so that a best match is a typical member of its class
    and not the farthest outlier on its side.
    """
    weights = weights**TEMPERING
    within = weights * np.mean((examples - class_means(examples, labels)[labels]) ** 2, axis=0)
    weights = weights / (within + (within.mean() or 1.0))
    scale = np.sqrt(weights / (weights @ examples.var(axis=0) or 1.0))

    def lengths(rows: Doubles) -> Doubles:
        return np.sqrt(1 + _weighted_squares(rows, scale**2))[:, None]

    points = examples * scale / lengths(examples)
    means = class_means(points, labels)
    _, spread, axes = np.linalg.svd(points - means[labels], full_matrices=False)
    slopes = (means - (means @ axes.T * (spread**2 / (spread**2 + SHRINKAGE))) @ axes).T
    slopes *= CONFIDENCE * min(points.shape) / SHRINKAGE
    intercepts = -np.sum(means * slopes.T, axis=1) / 2
    return lambda rows: log_posterior(rows @ (scale[:, None] * slopes) / lengths(rows) + intercepts)


def class_means(rows: Doubles, labels: Ids) -> Doubles:
    return np.array([own.mean(axis=0) for own in _by_class(rows, labels)])


def log_posterior(log_likelihoods: Doubles) -> Doubles:
    """(m, classes) to the same, with equal priors.

    Past `CERTAIN` the winner's odds grow only logarithmically. Its score would otherwise round to 0, and
    all the best matches would tie.
    """
    behind = log_likelihoods - log_likelihoods.max(axis=1, keepdims=True)
    eased = np.maximum(behind, -CERTAIN) - np.log1p(np.maximum(-behind - CERTAIN, 0))
    np.put_along_axis(eased, behind.argmax(axis=1)[:, None], -np.inf, axis=1)
    return np.asarray(behind - np.log1p(np.exp(eased).sum(axis=1, keepdims=True)))


@compiled
def _offsets(rows: Floats, columns: Ids, centre: Doubles) -> Doubles:
    offsets = np.empty((len(rows), len(columns)))
    for row in range(len(rows)):
        for n in range(len(columns)):
            offset = rows[row, np.uint64(columns[n])] - centre[n]
            offsets[row, n] = 0 if np.isnan(offset) else offset
    return offsets


@compiled
def _weighted_squares(rows: Doubles, weights: Doubles) -> Doubles:
    """`rows**2 @ weights`, with no temporary as large as the rows."""
    sums = np.empty(len(rows))
    for row in range(len(rows)):
        total = 0.0
        for n in range(len(weights)):
            total += rows[row, n] ** 2 * weights[n]
        sums[row] = total
    return sums


def _by_class(rows: Doubles, labels: Ids) -> list[Doubles]:
    return [rows[labels == label] for label in range(labels.max() + 1)]


def _squares(rows: Doubles) -> Doubles:
    return np.asarray(np.vecdot(rows, rows))


METHODS: dict[str, Callable[[Doubles, Ids, Doubles], Rule]] = {
    "default": discriminant,
    "bayes": bayes,
    "nearest": nearest,
}
