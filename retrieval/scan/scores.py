"""Every image's score under some function, kept so that only changed images are scored again."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from retrieval.metric import Doubles, Floats, Mask
from retrieval.scan.index import CHUNK, Neighbours
from retrieval.scan.joint import JointIndex
from retrieval.scan.placement import Placement

SAMPLING = 61
"""Every so many ids are looked at, to guess how high the best scores are."""


class ScoreTable(NamedTuple):
    scores: Doubles
    """By id. It is NaN for an image that has no score."""
    placements: list[Placement]


def score_table(
    index: JointIndex, score: Callable[[Floats], Doubles], former: ScoreTable | None
) -> ScoreTable:
    """`former` must be of the same function and the same features."""
    placements = index.placements()
    moved = (
        [new.moved_since(old) for new, old in zip(placements, former.placements, strict=True)]
        if former
        else []
    )
    known = [ids for ids in moved if ids is not None]
    if former is None or len(known) < len(moved):
        return ScoreTable(index.scores(score), placements)
    changed, size = np.unique(np.concatenate(known)), len(index.present)
    if not len(changed) and len(former.scores) == size:
        return former
    scores = np.full(size, np.nan)
    scores[: len(former.scores)] = former.scores[:size]
    changed = changed[index.holds(changed)]
    for start in range(0, len(changed), CHUNK):
        ids = changed[start : start + CHUNK]
        scores[ids] = score(index.vectors(ids))
    return ScoreTable(scores, placements)


def highest(scores: Doubles, count: int, allowed: Mask) -> Neighbours:
    """The allowed images with the highest scores, ties by id. The scores take the place of distances."""
    sample = scores[::SAMPLING][allowed[::SAMPLING]]
    ids = np.flatnonzero((scores >= _least_of_best(sample[~np.isnan(sample)], count)) & allowed)
    ids = ids[scores[ids] >= _least_of_best(scores[ids], count)]
    ids = ids[np.argsort(-scores[ids], kind="stable")[:count]]
    return Neighbours(ids, scores[ids])


def _least_of_best(scores: Doubles, count: int) -> float:
    return float(np.partition(scores, -count)[-count]) if len(scores) >= count else -np.inf
