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

from retrieval.metric import Doubles, Floats, Ids, Layout

Rule = Callable[[Doubles], Doubles]


@dataclass(frozen=True, eq=False)
class Classifier:
    columns: Ids
    centre: Doubles
    scale: Doubles
    rule: Rule

    def scores(self, rows: Floats) -> Doubles:
        """Each class's g, (m, d) to (m, classes). The largest names the class; best matches sort by it."""
        return self.rule(np.nan_to_num((rows[:, self.columns] - self.centre) * self.scale))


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
    centre, scale = np.nan_to_num(examples[:, columns]).mean(axis=0, dtype=float), np.sqrt(weights[columns])
    points = np.nan_to_num((examples[:, columns] - centre) * scale)
    return Classifier(columns, centre, scale, METHODS[method](points, labels))


def nearest(points: Doubles, labels: Ids) -> Rule:
    def rule(rows: Doubles) -> Doubles:
        squares = (rows**2).sum(axis=1)[:, None] - 2 * rows @ points.T + (points**2).sum(axis=1)
        least = np.stack([squares[:, labels == c].min(axis=1) for c in range(labels.max() + 1)], axis=1)
        return -np.sqrt(np.maximum(least, 0))

    return rule


def bayes(points: Doubles, labels: Ids) -> Rule:
    n, d = points.shape
    ridge = (points.var(axis=0).mean() or 1.0) * d / (d + 3 * n)
    gaussians = []
    for c in range(labels.max() + 1):
        own = points[labels == c]
        _, spread, axes = np.linalg.svd(own - own.mean(axis=0), full_matrices=False)
        gaussians.append((own.mean(axis=0), axes, spread**2 / len(own)))

    def rule(rows: Doubles) -> Doubles:
        likelihoods = []
        for mean, axes, variances in gaussians:
            offsets = rows - mean
            squares = (offsets**2).sum(axis=1) - (offsets @ axes.T) ** 2 @ (variances / (variances + ridge))
            likelihoods.append(-(squares / ridge + np.log1p(variances / ridge).sum()) / 2)
        logs = np.stack(likelihoods, axis=1)
        return np.asarray(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))

    return rule


METHODS: dict[str, Callable[[Doubles, Ids], Rule]] = {"default": bayes, "bayes": bayes, "nearest": nearest}
