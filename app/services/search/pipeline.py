"""The one path of every ranking: resolve the query, filter, retrieve, group, and cut the page."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from app.runtime.extraction import Extractor
from app.services.collection import View
from app.services.filters import Filters
from app.services.search.grouping import groupings_of, nearest_of_each_group
from app.services.search.query import resolve
from app.services.search.request import Options, Search
from app.store import images
from app.store.images import Image
from retrieval.metric import Mask, Metric
from retrieval.scan.index import Neighbours


class Result(NamedTuple):
    image: Image
    distance: float
    parts: dict[str, float]


@dataclass(frozen=True)
class Ranking:
    results: list[Result]
    weights: dict[str, float]
    metric_version: str
    session_id: str | None = None
    round: int | None = None


def run_search(view: View, extractor: Extractor, search: Search) -> Ranking:
    weights = view.space.starting_weights(search.features, search.weights)
    query = resolve(view, extractor, search)
    return rank(view, query.metric(view.space, weights), search, query.image_ids)


def rank(
    view: View,
    metric: Metric,
    options: Options,
    query_ids: Sequence[int],
    *,
    more_filters: Sequence[Filters] = (),
    left_out: Iterable[int] = (),
) -> Ranking:
    """All that follows once the query is a metric. The query's own images are never among the results."""
    allowed = candidates(view, [options, *more_filters], [*query_ids, *left_out])
    max_distance = math.inf if options.max_distance is None else options.max_distance
    retrieve = partial(view.index.search, metric, max_distance=max_distance)
    end = options.offset + options.k
    nearest = nearest_of_each_group(retrieve, end, allowed, groupings_of(view, options))
    page = Neighbours(nearest.ids[options.offset : end], nearest.distances[options.offset : end])
    return _explained(view, metric, page)


def candidates(view: View, filters: Sequence[Filters], left_out: Sequence[int]) -> Mask:
    """By id, the images that may be results. The mask is the caller's own."""
    allowed = view.allowed(*filters).copy()
    allowed[[image_id for image_id in left_out if image_id < len(allowed)]] = False
    return allowed


def _explained(view: View, metric: Metric, page: Neighbours) -> Ranking:
    """Fetch the page's images, and split each distance into its features' parts."""
    used = np.flatnonzero(metric.feature_weights)
    names = [metric.layout.names[feature] for feature in used]
    parts = metric.parts(view.index.vectors(page.ids))[:, used].tolist()
    found = images.by_ids(view.db, page.ids.tolist())
    results = [
        Result(found[image_id], distance, dict(zip(names, shares, strict=True)))
        for image_id, distance, shares in zip(page.ids.tolist(), page.distances.tolist(), parts, strict=True)
        if image_id in found  # An image may have been deleted just now.
    ]
    weights = dict(zip(names, metric.feature_weights[used].tolist(), strict=True))
    return Ranking(results, weights, view.space.version)
