"""The one ranking path: filters, then collapse, then the page."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.services.collection import Collection, View
from app.services.options import Filters, Options, Query
from app.services.subjects import resolve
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


def search(collection: Collection, query: Query, options: Options, upload: bytes | None = None) -> Ranking:
    with collection.view() as view:
        weights = view.space.starting_weights(options.features, options.weights)
        subject = resolve(view, query, upload, options.region)
        return rank(view, subject.metric(view.space, weights), options, left_out=[subject.image_id or 0])


def rank(view: View, metric: Metric, options: Options, *filters: Filters, left_out: Iterable[int]) -> Ranking:
    allowed = view.allowed(options, *filters).copy()
    allowed[[image_id for image_id in left_out if image_id < len(allowed)]] = False
    count = options.offset + options.k
    reach = math.inf if options.max_distance is None else options.max_distance
    if options.collapse:
        nearest = _nearest_of_each_group(view, metric, count, allowed, reach)
    else:
        nearest = view.index.search(metric, count, allowed, reach)
    ids, distances = nearest.ids[options.offset : count], nearest.distances[options.offset : count]

    used = metric.feature_weights > 0
    names = [name for name, is_used in zip(metric.layout.names, used, strict=True) if is_used]
    parts = metric.parts(view.index.vectors(ids))[:, used].tolist()
    found = images.by_ids(view.db, ids.tolist())
    results = [
        Result(found[image_id], distance, dict(zip(names, shares, strict=True)))
        for image_id, distance, shares in zip(ids.tolist(), distances.tolist(), parts, strict=True)
        if image_id in found  # it may have been deleted just now
    ]
    weights = dict(zip(names, metric.feature_weights[used].tolist(), strict=True))
    return Ranking(results, weights, view.space.version)


def _nearest_of_each_group(view: View, metric: Metric, count: int, allowed: Mask, reach: float) -> Neighbours:
    copies = view.collection.copies
    ids, distances = np.empty(0, np.int64), np.empty(0)
    batch = 2 * count
    while True:
        found = view.index.search(metric, batch, allowed, reach)
        groups, first = np.unique(copies.labels(view.db, view.head, found.ids), return_index=True)
        first.sort()
        ids, distances = np.append(ids, found.ids[first]), np.append(distances, found.distances[first])
        if len(ids) >= count or len(found.ids) < batch:
            return Neighbours(ids, distances)
        # Whole groups leave the search at once, so that a flood of copies costs one more pass.
        allowed[copies.members(view.db, view.head, groups, below=len(allowed))] = False
        allowed[found.ids] = False
        batch *= 2
