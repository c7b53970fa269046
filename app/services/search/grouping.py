"""Showing only the nearest image of each group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from app.services.collection import View
from app.services.search.request import Options
from retrieval.metric import Ids, Mask
from retrieval.scan.index import Neighbours

Retrieve = Callable[[int, Mask], Neighbours]
"""The nearest k of the allowed images."""


@dataclass(frozen=True)
class Grouping:
    labels: Callable[[Ids], Ids]
    """A number for each image, which it shares with just the others of its group."""
    members: Callable[[Ids], Ids]
    """The images of the groups that have these labels. An image that stands alone may be left out."""


def groupings_of(view: View, options: Options) -> list[Grouping]:
    if not options.collapse:
        return []
    duplicates = view.indexes.duplicates
    members = partial(duplicates.members, view.db, view.head, below=len(view.index.present))
    return [Grouping(partial(duplicates.labels, view.db, view.head), members)]


def nearest_of_each_group(
    retrieve: Retrieve, count: int, allowed: Mask, groupings: Sequence[Grouping]
) -> Neighbours:
    """At least `count` images, if there are so many groups. `allowed` is changed."""
    if not groupings:
        return retrieve(count, allowed)
    [grouping] = groupings
    ids, distances = np.empty(0, np.int64), np.empty(0)
    batch = 2 * count
    while True:
        found = retrieve(batch, allowed)
        labels, firsts = np.unique(grouping.labels(found.ids), return_index=True)
        firsts.sort()
        ids, distances = np.append(ids, found.ids[firsts]), np.append(distances, found.distances[firsts])
        if len(ids) >= count or len(found.ids) < batch:
            return Neighbours(ids, distances)
        # Whole groups leave the search at once, so that a flood of copies costs one more pass.
        allowed[grouping.members(labels)] = False
        allowed[found.ids] = False
        batch *= 2
