"""The exact nearest neighbours under a distance that is summed over several indexes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.metric import Doubles, Ids, Mask, Metric
from retrieval.scan.index import Index, Neighbours, squared_limit

FEWEST_SEEDS = 64


@dataclass(frozen=True)
class Term:
    """One index's part of the squared distance."""

    index: Index
    metric: Metric

    @property
    def average(self) -> float:
        """The part of an image that lacks the index's features."""
        return float(self.metric.expected_squares.sum())

    def search(self, k: int, allowed: Mask, max_distance: float) -> Neighbours:
        """As `Index.search`, with a mask of any length."""
        size = len(self.index.present)
        fitted = allowed[:size] if len(allowed) >= size else np.pad(allowed, (0, size - len(allowed)))
        return self.index.search(self.metric, k, fitted, max_distance)


def search_sum(terms: Sequence[Term], k: int, allowed: Mask, max_distance: float) -> Neighbours:
    """The k nearest, ties by id.

    Each index's own nearest images give a first limit. Then the indexes in turn add the least that each image's
    part can be, and rule out those that pass the limit. The few that remain are scored in full.
    """
    if len(terms) == 1:
        return terms[0].search(k, allowed, max_distance)
    count = max(k, FEWEST_SEEDS)
    seeds = [term.search(count, allowed, np.inf) for term in terms]
    best = _Best(terms, k, squared_limit(max_distance))
    seed_ids = np.unique(np.concatenate([found.ids for found in seeds]))
    best.offer(seed_ids)

    # An image that is not among an index's seeds lies beyond the last of them, or else lacks that part.
    floors = [
        0.999999 * min(term.average, found.distances[-1] ** 2 if len(found.ids) == count else np.inf)
        for term, found in zip(terms, seeds, strict=True)
    ]
    least = np.where(allowed, 0.0, np.inf)
    least[seed_ids] = np.inf
    for number, term in enumerate(terms):
        least = term.index.add_least_squares(
            term.metric, least, max(0.0, best.reach - sum(floors[number + 1 :]))
        )

    candidates = np.flatnonzero((least <= best.reach) & np.isfinite(least))
    candidates = candidates[np.argsort(least[candidates])]
    while len(candidates) and least[candidates[0]] <= best.reach:
        best.offer(candidates[:count])
        candidates, count = candidates[count:], 2 * count
    return Neighbours(best.ids, np.sqrt(best.squares))


class _Best:
    """The nearest images so far, in order."""

    def __init__(self, terms: Sequence[Term], k: int, limit: float) -> None:
        self._terms = terms
        self._k = k
        self._limit = limit
        self.ids: Ids = np.empty(0, np.int64)
        self.squares: Doubles = np.empty(0)

    @property
    def reach(self) -> float:
        """No result's squared distance is above this, however its parts were rounded."""
        return self._limit * (1 + 1e-9)

    def offer(self, ids: Ids) -> None:
        parts = np.array([term.index.squares(term.metric, ids) for term in self._terms])
        is_lacking = np.isnan(parts)
        squares = np.where(is_lacking, [[term.average] for term in self._terms], parts).sum(axis=0)
        fits = ~is_lacking.all(axis=0) & (squares <= self._limit)
        ids, squares = np.append(self.ids, ids[fits]), np.append(self.squares, squares[fits])
        order = np.lexsort((ids, squares))[: self._k]
        self.ids, self.squares = ids[order], squares[order]
        if len(order) == self._k:
            self._limit = float(self.squares[-1])
