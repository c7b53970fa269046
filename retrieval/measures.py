"""How good a ranking or a classifier is, given the right answers."""

import numpy as np

from retrieval.metric import Doubles, Ids, Mask

RECALLS = np.linspace(0.05, 1, 20)


def hits(relevant: Mask, depths: tuple[int, ...]) -> Ids:
    """Relevant results among the first of each depth. `relevant` is in rank order."""
    return np.array([relevant[:depth].sum() for depth in depths])


def precisions(relevant: Mask) -> Doubles:
    """The precision at each relevant result of a whole ranking. Their mean is the average precision."""
    ranks = np.flatnonzero(relevant) + 1
    return np.arange(1, len(ranks) + 1) / ranks


def precision_at_recalls(relevant: Mask) -> Doubles:
    """The precision where the ranking first reaches each of `RECALLS`. Something must be relevant."""
    at_hits = precisions(relevant)
    reached: Ids = np.ceil(RECALLS * len(at_hits) - 1e-9).astype(np.int64)
    return at_hits[reached - 1]


def confusion(truth: Ids, said: Ids, classes: int) -> Ids:
    """How many images of each class (rows) were given each label (columns)."""
    return np.bincount(truth * classes + said, minlength=classes**2).reshape(classes, classes)


def recall_and_precision(confused: Doubles) -> tuple[Doubles, Doubles]:
    """Of each class, from a confusion matrix. A label that was never given has a precision of 0."""
    right = np.diag(confused)
    return right / confused.sum(axis=1), right / np.where(right > 0, confused.sum(axis=0), 1)


def efficiency(truth: Ids, scores: Doubles) -> Doubles:
    """The share of each class's T images among its T best matches (Iqbal and Aggarwal, Table 2)."""
    best_first = truth[np.argsort(-scores, axis=0, kind="stable")]
    return np.array([np.mean(best_first[: np.sum(truth == c), c] == c) for c in range(scores.shape[1])])
