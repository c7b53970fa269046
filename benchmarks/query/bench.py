"""One collection, with its queries and a user's marks for each."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import psutil

from app.services.catalogue.space import Space
from app.services.catalogue.suiting import suited_weights
from benchmarks.peaks import peak_memory
from benchmarks.synthetic import grown, nearest_seeds
from retrieval.learning.feedback import gather_evidence, learn
from retrieval.metric import Floats, Ids, Metric
from retrieval.scan.build import Chunk
from retrieval.scan.index import Index

K = 20
QUERIES = 32
MARKS = 100
PAUSE = 0.15
"""Long enough for OpenBLAS's and OpenMP's idle threads to stop spinning."""


class Bench:
    """Its vectors are grown again whenever they are needed, so it may be larger than memory."""

    def __init__(self, space: Space, seeds: Floats, unseen: Floats, count: int, folder: Path) -> None:
        self.count = count
        self.scale = np.sqrt(space.layout.spread(space.default_weights)).astype(np.float32)
        """What a peer's vectors are multiplied by, so that its plain distance is our default one."""
        self._seeds = seeds
        self._neighbours = nearest_seeds(seeds * self.scale)
        self.building = self._build(space, folder)
        self.index = Index.read(folder)

        points = next(grown(seeds, self._neighbours, QUERIES + 1, seed=2))
        self.queries = [space.metric(point, suited_weights(space, point)) for point in points]
        self.strangers = [space.metric(point, suited_weights(space, point)) for point in unseen]
        self.scaled_strangers = unseen * self.scale
        self._marks = [self._marks_for(query, seed) for seed, query in enumerate(self.queries)]

    def _build(self, space: Space, folder: Path) -> dict[str, float]:
        """The time includes growing the vectors, which stands in for reading them from the database."""
        started, held = time.perf_counter(), psutil.Process().memory_info().rss
        with peak_memory(psutil.Process()) as peak:
            Index.empty(space.layout.width).write(folder, space.layout, space.default_weights, self.chunks())
        return {"build_seconds": time.perf_counter() - started, "build_mb": (peak.resident - held) / 1e6}

    def chunks(self) -> Iterator[Chunk]:
        first = 1
        for vectors in grown(self._seeds, self._neighbours, self.count, seed=1):
            yield np.arange(first, first + len(vectors)), vectors
            first += len(vectors)

    def scaled_rows(self) -> Floats:
        """For the peers, whose row r is the image r + 1."""
        rows = np.empty((self.count, len(self.scale)), np.float32)
        for ids, vectors in self.chunks():
            rows[ids - 1] = vectors * self.scale
        return rows

    def _marks_for(self, query: Metric, seed: int) -> tuple[Ids, np.ndarray]:
        """Of the nearest 100, a user who cares about three of the features likes the 40 that are best in those."""
        shown = self.index.search(query, MARKS).ids
        parts = query.parts(self.index.vectors(shown))
        taste = parts[:, np.random.default_rng(seed).choice(parts.shape[1], 3, replace=False)].sum(axis=1)
        return shown, np.where(taste <= np.quantile(taste, 0.4), 1.0, -1.0)

    def learned(self, n: int) -> Metric:
        query, (ids, grades) = self.queries[n], self._marks[n]
        return learn("default", gather_evidence(self.index, query, True, query.feature_weights, ids, grades))

    def recall(self) -> float:
        """Agreement, place by place, with every distance computed in float64."""
        metrics = [*self.queries, *self.strangers, *map(self.learned, range(QUERIES))]
        found = [self.index.search(metric, K).ids for metric in metrics]
        return float(np.mean(found == self.true_neighbours(metrics)))

    def true_neighbours(self, metrics: Sequence[Metric]) -> Ids:
        """The K nearest ids for each metric, by brute force."""
        weights = np.array([metric.weights for metric in metrics])
        pulls = weights * [metric.point for metric in metrics]
        best_ids, best_squares = np.empty((len(metrics), 0), np.int64), np.empty((len(metrics), 0))
        for ids, vectors in self.chunks():
            rows = vectors.astype(np.float64)
            # The point's own square is left out, as it is the same for every row.
            squares = np.hstack([best_squares, weights @ (rows**2).T - 2 * pulls @ rows.T])
            all_ids = np.hstack([best_ids, np.tile(ids, (len(metrics), 1))])
            kept = np.argpartition(squares, K - 1)[:, :K]
            best_ids = np.take_along_axis(all_ids, kept, axis=1)
            best_squares = np.take_along_axis(squares, kept, axis=1)
        return np.take_along_axis(best_ids, np.argsort(best_squares), axis=1)


def share_found(found: Ids, true: Ids) -> float:
    """Of each query's true neighbours, in any order."""
    return float(np.mean([np.isin(wanted, got) for got, wanted in zip(found, true, strict=True)]))
