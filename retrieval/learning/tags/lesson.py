"""What a tag is learned from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from retrieval.learning.feedback import gather_evidence, learn
from retrieval.metric import Floats, Ids, Metric
from retrieval.scan.joint import JointIndex

MOST_EXAMPLES = 256


@dataclass(frozen=True, eq=False)
class Lesson:
    members: Ids
    refused: Ids
    distance_from: Callable[[Floats], Metric]
    """The distance of a plain query at a point."""

    @property
    def is_empty(self) -> bool:
        return not len(self.members) and not len(self.refused)

    def metric(self, index: JointIndex) -> Metric:
        members, refused = (ids[:: 1 + len(ids) // MOST_EXAMPLES] for ids in (self.members, self.refused))
        start = self.distance_from(index.vectors(members if len(members) else refused).mean(axis=0))
        grades = np.repeat([1.0, -1.0], [len(members), len(refused)])
        marked = np.concatenate([members, refused])
        return learn("default", gather_evidence(index, start, False, start.feature_weights, marked, grades))
