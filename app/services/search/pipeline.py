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
from app.services.images import grouping
from app.services.search.query import resolve
from app.services.search.request import Options, Search
from app.store import images
from app.store.images import Image
from retrieval.grouping import best_of_groups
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
    remaining: float | None = None
    """About how many relevant images a session has yet to find."""


def run_search(view: View, extractor: Extractor, search: Search) -> Ranking:
    weights = view.space.starting_weights(search.ranked_features, search.weights)
    query = resolve(view, extractor, search)
    return rank(view, query.metric(view.space, weights), search, query.image_ids)


def rank(
    view: View,
    metric: Metric,
    options: Options,
    query_ids: Sequence[int],
    *,
    lasting: Options | None = None,
    left_out: Iterable[int] = (),
) -> Ranking:
    """All that follows once the query is a metric. The query's own images are never among the results.

    The filters and the `group_by` of a session's `lasting` options apply beside those of `options`.
    """
    stated = [options, lasting] if lasting else [options]
    allowed = candidates(view, stated, [*query_ids, *left_out])
    groupings = [grouping.by_picture(view)] if options.collapse else []
    for field in {each.group_by for each in stated}:
        groupings += grouping.by_field(view, field, query_ids)
    max_distance = math.inf if options.max_distance is None else options.max_distance
    retrieve = partial(view.index.search, metric, max_distance=max_distance)
    end = options.offset + options.k
    nearest = best_of_groups(retrieve, end, allowed, groupings)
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
    parts = view.index.parts(metric, page.ids)[:, used].tolist()
    found = images.by_ids(view.db, page.ids.tolist())
    results = [
        Result(found[image_id], distance, dict(zip(names, shares, strict=True)))
        for image_id, distance, shares in zip(page.ids.tolist(), page.distances.tolist(), parts, strict=True)
        if image_id in found  # An image may have been deleted just now.
    ]
    weights = dict(zip(names, metric.feature_weights[used].tolist(), strict=True))
    return Ranking(results, weights, view.space.version)
