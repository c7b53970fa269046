"""Rankings in which no two images share a group."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from retrieval.metric import Ids, Mask
from retrieval.scan.index import Neighbours

Retrieve = Callable[[int, Mask], Neighbours]
"""The best k of the allowed images, best first."""

SMALL_GROUP = 16
LARGE_BATCH = 4096


class Grouping(NamedTuple):
    groups_of: Callable[[Ids], Mapping[int, Sequence[Hashable]]]
    """Each image's groups. An image that is in none stands alone."""
    members: Callable[[Sequence[Any]], Ids | Mask]
    """The images of some groups. An image that is alone in its group may be left out."""
    usual_size: float = 1
    left_out: Sequence[int] = ()
    """Images whose groups are left out altogether."""


class Sieve:
    """Takes a ranking a batch at a time, and keeps each image that shares no group with one that it has kept."""

    def __init__(self, groupings: Sequence[Grouping]) -> None:
        self._groupings = groupings
        self._taken: list[set[Hashable]] = [set() for _ in groupings]

    def kept(self, ids: Ids, most: int) -> list[int]:
        """The positions of the first `most` images to keep."""
        lookups = []
        for grouping, taken in zip(self._groupings, self._taken, strict=True):
            groups_of = grouping.groups_of(np.append(ids, np.array(grouping.left_out, np.int64)))
            taken.update(group for image_id in grouping.left_out for group in groups_of.get(image_id, ()))
            lookups.append((groups_of, taken))
        positions: list[int] = []
        for position, image_id in enumerate(ids.tolist()):
            if len(positions) == most:
                break
            if all(taken.isdisjoint(groups_of.get(image_id, ())) for groups_of, taken in lookups):
                positions.append(position)
                for groups_of, taken in lookups:
                    taken.update(groups_of.get(image_id, ()))
        return positions

    def rule_out(self, allowed: Mask) -> None:
        """Clear the mask for the images that can no longer be kept."""
        for grouping, taken in zip(self._groupings, self._taken, strict=True):
            allowed[grouping.members(list(taken))] = False


def best_of_groups(
    retrieve: Retrieve, count: int, allowed: Mask, groupings: Sequence[Grouping]
) -> Neighbours:
    """The best `count` images that share no group, or as many as there are. `allowed` is changed."""
    if not groupings:
        return retrieve(count, allowed)
    sieve = Sieve(groupings)
    ids, distances = np.empty(0, np.int64), np.empty(0)
    batch = _first_batch(count, max(grouping.usual_size for grouping in groupings))
    while allowed.any():
        found = retrieve(batch, allowed)
        kept = sieve.kept(found.ids, count - len(ids))
        ids, distances = np.append(ids, found.ids[kept]), np.append(distances, found.distances[kept])
        if len(ids) == count or len(found.ids) < batch:
            break
        # Whole groups leave the search at once, so that a flood of copies costs one more pass.
        sieve.rule_out(allowed)
        allowed[found.ids] = False
        batch = max(batch, min(2 * batch, LARGE_BATCH))
    return Neighbours(ids, distances)


def _first_batch(count: int, group_size: float) -> int:
    """A longer list costs a scan far less than a second pass does.

    A small group, such as a product's photos, tends to lie together, so there is room for all its members.
    Of a large group, such as a brand, there is room for a few.
    """
    per_group = 1 + group_size if group_size <= SMALL_GROUP else 3
    return min(int((count + 1) * per_group), 2 * count + LARGE_BATCH)
