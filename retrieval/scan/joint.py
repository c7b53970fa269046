"""Several indexes that answer as one.

The built-in features share the main index. Each other feature has an index to itself, which is arranged to suit
it, holds only the images that have it, and is not even opened by a search that gives it no weight.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from retrieval.calibration import Calibration
from retrieval.metric import Doubles, Floats, Ids, Layout, Mask, Metric
from retrieval.outliers import directions, lengths
from retrieval.scan.index import CHUNK, Index, Neighbours
from retrieval.scan.placement import Placement
from retrieval.scan.summed import Term, search_sum

FARTHEST = 1e18
"""Scaled values are cut off here when they leave as floats, so that their squares stay finite."""
TAME_LENGTH = 5
"""Learning sees no vector farther from the centre than this many times the spread."""


class Member(NamedTuple):
    """A feature with an index to itself. Its rows are unscaled, so they lose no digit and outlast any calibration."""

    open: Callable[[], Index]
    calibration: Calibration

    def points(self, ids: Ids) -> Doubles:
        """Scaled, and NaN for an image that lacks the feature."""
        index = self.open()
        held = index.holds(ids)
        points = np.full((len(ids), len(self.calibration.centre)), np.nan)
        points[held] = self.calibration.scaled(unscaled_points(index, ids[held]))
        return points

    def term(self, metric: Metric) -> Term:
        """A metric of this feature alone, as the same distance between unscaled rows."""
        calibration, squared_gain = self.calibration, self.calibration.gain**2
        layout = replace(metric.layout, mean=calibration.centre, variance=calibration.variance / squared_gain)
        point, weights = calibration.unscaled(metric.point), metric.component_weights * squared_gain
        return Term(self.open(), Metric(layout, point, metric.feature_weights, weights))


def unscaled_points(index: Index, ids: Ids) -> Doubles:
    """The rows of ids that the index holds, as its distances see them."""
    return directions(index.vectors(ids)) if index.by_direction else index.vectors(ids).astype(np.float64)


@dataclass(frozen=True, eq=False)
class JointIndex:
    """Its methods are those of `Index`. The main index says which images there are."""

    layout: Layout
    """The main index's features come first."""
    main: Index
    members: Mapping[str, Member]
    _learning_from: Index | None = None

    def for_learning(self, layout: Layout, feature_weights: Doubles | None = None) -> Self:
        """Only the layout's members, with wild vectors drawn in, and samples from images that have the features."""
        members = {name: member for name, member in self.members.items() if name in layout.names}
        population = self.main
        if feature_weights is not None and not feature_weights[: len(layout.names) - len(members)].any():
            population = members[layout.names[feature_weights.argmax()]].open()
        return replace(self, layout=layout, members=members, _learning_from=population)

    @property
    def present(self) -> Mask:
        return self.main.present

    @property
    def ids(self) -> Ids:
        return self.main.ids

    def __len__(self) -> int:
        return len(self.main)

    def holds(self, ids: Ids) -> Mask:
        return self.main.holds(ids)

    def placements(self) -> list[Placement]:
        return [self.main.placement(), *(member.open().placement() for member in self.members.values())]

    def sample(self, count: int, excluding: Ids) -> Ids:
        drawn = (self.main if self._learning_from is None else self._learning_from).sample(count, excluding)
        return drawn[self.holds(drawn)]

    def vectors(self, ids: Ids) -> Floats:
        if not self.members:
            return self.main.vectors(ids)
        vectors = np.empty((len(ids), self.layout.width), np.float32)
        vectors[:, : self._main_layout.width] = self.main.vectors(ids)
        for name, member in self.members.items():
            points = member.points(ids)
            limited = np.clip(points, -FARTHEST, FARTHEST) if self._learning_from is None else _tamed(points)
            vectors[:, self.layout.slices[name]] = limited
        return vectors

    def tamed(self, point: Doubles) -> Doubles:
        """A point (width,), or several, as learning sees them."""
        tamed = point.astype(np.float64)
        for name in self.members:
            tamed[..., self.layout.slices[name]] = _tamed(tamed[..., self.layout.slices[name]])
        return tamed

    def parts(self, metric: Metric, ids: Ids) -> Doubles:
        parts = np.zeros((len(ids), len(self.layout.names)))
        if self._main_layout.names:
            parts[:, : len(self._main_layout.names)] = self.main.parts(metric.within(self._main_layout), ids)
        for name, term in self._member_terms(metric).items():
            squares = term.index.squares(term.metric, ids)
            parts[:, self.layout.names.index(name)] = np.nan_to_num(squares, nan=term.average)
        return parts

    def scores(self, score: Callable[[Floats], Doubles]) -> Doubles:
        if not self.members:
            return self.main.scores(score)
        scores = np.full(len(self.present), np.nan)
        for ids in np.array_split(self.ids, 1 + len(self.ids) // CHUNK):
            scores[ids] = score(self.vectors(ids))
        return scores

    def search(
        self, metric: Metric, k: int, allowed: Mask | None = None, max_distance: float = math.inf
    ) -> Neighbours:
        terms, main_metric = [*self._member_terms(metric).values()], metric.within(self._main_layout)
        if not terms:
            return self.main.search(main_metric, k, allowed, max_distance)
        if main_metric.feature_weights.any():
            terms.append(Term(self.main, main_metric))
        terms.sort(key=lambda term: -term.average)  # The largest part rules out most.
        return search_sum(terms, k, self.present if allowed is None else allowed & self.present, max_distance)

    @cached_property
    def _main_layout(self) -> Layout:
        return self.layout.only([name for name in self.layout.names if name not in self.members])

    def _member_terms(self, metric: Metric) -> dict[str, Term]:
        weights = dict(zip(metric.layout.names, metric.feature_weights, strict=True))
        return {
            name: member.term(metric.within(self.layout.only([name])))
            for name, member in self.members.items()
            if weights.get(name)
        }


def _tamed(points: Doubles) -> Doubles:
    return points * (TAME_LENGTH / np.maximum(lengths(points), TAME_LENGTH))[..., None]
