"""The images that are likeliest to deserve a tag."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from retrieval.learning.tags.lesson import Lesson
from retrieval.metric import Doubles, Ids, Mask
from retrieval.scan.joint import JointIndex


class Suggestions(NamedTuple):
    ids: Ids
    probabilities: Doubles
    remaining: float | None


def suggest(index: JointIndex, lesson: Lesson, allowed: Mask, count: int) -> Suggestions:
    allowed = allowed.copy()
    allowed[lesson.members] = allowed[lesson.refused] = False
    metric = lesson.metric(index)
    ids, distances = index.search(metric, max(count, 500), allowed)
    if not len(lesson.members):
        return Suggestions(ids[:count], np.zeros(len(ids[:count])), None)
    typical = np.nanquantile(metric.distances(index.vectors(lesson.members[:256])), 0.9) + 1e-6
    probabilities = expit(40 * (1 - distances / typical))
    remaining = float(probabilities.sum()) if len(lesson.refused) >= 10 else None
    return Suggestions(ids[:count], probabilities[:count], remaining)
