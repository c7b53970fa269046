"""Fit the starting weights: one set for scenes, one for objects, and the rule that blends them for a query."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from features.descriptor import Floats
from features.reference import Doubles
from retrieval.metric import Ids

PRIOR_STRENGTH = 0.07
"""How firmly each weight is held near its prior."""
SLOPE_PENALTY = 0.0003
"""Keeps the slopes finite where objects and scenes do not overlap at all."""
OBJECT_SHARE = 0.32
"""The chance that a query is of an object, before it is looked at."""
DECISIVENESS = 1.5
"""Multiplies the log odds. Scenes rank best with next to no outline, so a likely one counts as a sure one."""


@dataclass(frozen=True)
class Sample:
    parts: Floats
    """Each feature's squared distances, shape (images, features, images)."""
    likeness: Doubles
    """For each image, from -1 for a scene to 1 for an object."""
    labels: Ids


def fit_likeness(objects: Floats, others: Floats) -> Doubles:
    """Logistic regression: slopes, and last an intercept, whose tanh is near 1 on objects and -1 on others."""
    counts = len(objects), len(others)
    rows = np.column_stack([np.vstack([objects, others]), np.ones(sum(counts))])
    sides = np.repeat([1, -1], counts)
    shares = np.repeat(np.divide([OBJECT_SHARE, 1 - OBJECT_SHARE], counts), counts)

    def objective(point: Doubles) -> tuple[float, Doubles]:
        margins = sides * (rows @ point)
        loss = shares @ np.logaddexp(0, -margins) + SLOPE_PENALTY * point @ point
        return loss, 2 * SLOPE_PENALTY * point - (shares * sides * expit(-margins)) @ rows

    log_odds = minimize(objective, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x
    return np.asarray(DECISIVENESS * log_odds / 2)


def neighbour_loss(sample: Sample, weights: Doubles) -> tuple[float, Doubles]:
    """Minus the log chance that an image picks a neighbour of its class (Goldberger et al.), and its gradient.

    `weights` has a row for each image as a query. Their size sets how strongly it prefers the nearest.
    """
    distances = (weights.astype(np.float32)[:, None] @ sample.parts)[:, 0]
    np.fill_diagonal(distances, np.inf)
    chance = softmax(-distances, axis=1)
    same = sample.labels[:, None] == sample.labels
    right = (chance * same).sum(axis=1, keepdims=True)
    padded = right + 0.003  # A hopeless image must not steer the fit.
    pull = chance * (same - right) / padded / len(right)
    return -float(np.log(padded).mean()), (sample.parts @ pull[..., None])[..., 0].astype(np.float64)


def weights_loss(point: Doubles, samples: Sequence[Sample], priors: Doubles) -> tuple[float, Doubles]:
    """The penalised loss over all samples, and its gradient.

    The point holds the logarithms of the weights over their priors, and then of each sample's sharpness.
    """
    departures, sharpnesses = point[: priors.size].reshape(priors.shape), np.exp(point[priors.size :])
    ends = softmax(np.log(priors) + departures, axis=1)
    total, by_end, by_sharpness = PRIOR_STRENGTH * np.mean(departures**2), np.zeros_like(ends), []
    for sample, sharpness in zip(samples, sharpnesses, strict=True):
        share = len(sample.labels) / sum(len(other.labels) for other in samples)
        blend = sharpness * np.column_stack([1 - sample.likeness, 1 + sample.likeness]) / 2
        loss, by_weight = neighbour_loss(sample, blend @ ends)
        total += share * loss
        by_end += share * blend.T @ by_weight
        by_sharpness.append(share * np.sum(by_weight * (blend @ ends)))
    by_departure = ends * (by_end - np.sum(ends * by_end, axis=1, keepdims=True))
    by_departure += 2 * PRIOR_STRENGTH * departures / departures.size
    return total, np.append(by_departure, by_sharpness)


def fit_weights(samples: Sequence[Sample], priors: Doubles) -> Doubles:
    """The weights for scenes and for objects, shape (2, features), from proportions of the same shape."""
    start = np.append(np.zeros(priors.size), np.full(len(samples), np.log(10)))
    best = minimize(weights_loss, start, (samples, priors), "L-BFGS-B", jac=True, options={"maxiter": 30}).x
    return np.asarray(softmax(np.log(priors) + best[: priors.size].reshape(priors.shape), axis=1))
