"""The images that fit their tag least."""

import numpy as np

from retrieval.learning.tags.lesson import Lesson
from retrieval.metric import Doubles, Ids
from retrieval.scan.joint import JointIndex

FOLDS = 5


def doubts(index: JointIndex, lesson: Lesson) -> tuple[Ids, Doubles]:
    fits = np.ones(len(lesson.members))
    folds = np.arange(len(fits)) % FOLDS
    for fold in np.unique(folds) if len(fits) > 1 else ():
        metric = Lesson(lesson.members[folds != fold], lesson.refused, lesson.distance_from).metric(index)
        fits[folds == fold] = np.exp(-(metric.distances(index.vectors(lesson.members[folds == fold])) ** 2))
    order = np.argsort(fits, kind="stable")
    return lesson.members[order], np.nan_to_num(fits[order])
