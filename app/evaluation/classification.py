"""Classification from a few examples a class, tested on all the other images."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from app.evaluation.bench import Bench
from app.evaluation.labelled import Labelled
from features.descriptor import Descriptor
from retrieval import measures
from retrieval.learning.classifiers import Classifier, fit
from retrieval.metric import Doubles, Floats, Ids

EXAMPLES, DRAWS = 10, 20
PAPER_METHODS = {"histogram": "nearest", "gabor": "nearest", "structure": "bayes"}
"""Iqbal and Aggarwal's three pairings of a feature with a classifier."""


@dataclass(frozen=True, eq=False)
class ClassifierQuality:
    """Means over draws of the examples. Arrays go by class."""

    accuracy: float
    recall: Doubles
    precision: Doubles
    efficiency: Doubles
    confusion: Doubles
    """Images of each class (rows) by the label that they were given (columns)."""


def examples_each(images: Labelled) -> int:
    """Ten, or half of the smallest class."""
    return min(EXAMPLES, int(np.bincount(images.labels).min()) // 2)


def on_vectors(bench: Bench, method: str) -> ClassifierQuality:
    train = partial(fit, method, layout=bench.space.layout, feature_weights=bench.weights)
    return _measure(bench.images, bench.vectors, train)


def as_in_paper(images: Labelled, descriptor: Descriptor) -> ClassifierQuality:
    rows = images.values[descriptor.name][:, : descriptor.paper_size]
    return _measure(images, rows, partial(fit, PAPER_METHODS[descriptor.name]))


def _measure(images: Labelled, rows: Floats, train: Callable[[Floats, Ids], Classifier]) -> ClassifierQuality:
    labels, classes, random = images.labels, len(images.classes), np.random.default_rng(0)
    members = [np.flatnonzero(labels == label) for label in range(classes)]
    confusions, efficiencies = [], []
    for _ in range(DRAWS):
        examples = np.concatenate([random.choice(own, examples_each(images), False) for own in members])
        truth = np.delete(labels, examples)
        scores = train(rows[examples], labels[examples]).scores(np.delete(rows, examples, axis=0))
        confusions.append(measures.confusion(truth, scores.argmax(axis=1), classes))
        efficiencies.append(measures.efficiency(truth, scores))
    confusion = np.mean(confusions, axis=0)
    recall, precision = measures.recall_and_precision(confusion)
    accuracy = float(confusion.trace() / confusion.sum())
    return ClassifierQuality(accuracy, recall, precision, np.mean(efficiencies, axis=0), confusion)
