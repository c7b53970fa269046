"""Labelled images in an index of their own, searched as the service searches."""

from collections.abc import Sequence

import numpy as np

from app.evaluation.labelled import Labelled
from app.services.catalogue import own
from app.services.catalogue.space import Space
from app.services.search.query import ResolvedQuery
from features.descriptor import Descriptor
from retrieval.learning.feedback import gather_evidence, learn
from retrieval.metric import Doubles, Ids, Mask, Metric
from retrieval.scan.index import Index


class Bench:
    """Images are named by their row in `images`. The index, whose ids start at 1, stays inside."""

    def __init__(
        self, images: Labelled, descriptors: Sequence[Descriptor], weights: Doubles | None = None
    ) -> None:
        self.images = images
        calibrations = {
            each.name: own.calibration_on(each, images.values[each.name])
            for each in descriptors
            if own.is_own(each)
        }
        self.space = Space(descriptors, calibrations)
        self.weights = self.space.default_weights if weights is None else weights
        self.vectors = self.space.vectors(images.values)
        self._index = Index.of(np.arange(len(self.vectors)) + 1, self.vectors)

    def like(self, row: int) -> Metric:
        return ResolvedQuery(self.vectors[row].astype(np.float64)).metric(self.space, self.weights)

    def search(self, metric: Metric, k: int) -> Ids:
        return self._index.search(metric, k).ids - 1

    def ranking(self, query: int) -> Ids:
        """All the other images, nearest first."""
        rows = self.search(self.like(query), len(self.vectors))
        return np.asarray(rows[rows != query])

    def learned(self, method: str, start: Metric, query: Ids, marked: Ids, liked: Mask) -> Metric:
        """The metric after feedback. `query` holds the query image, or nothing if the start is words."""
        grades = np.where(liked, 1.0, -1.0)
        query_ids = (query + 1).tolist()
        evidence = gather_evidence(
            self._index, start, bool(query_ids), self.weights, marked + 1, grades, query_ids
        )
        return learn(method, evidence)
