"""What a tag is learned from, and what is learned."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.learning.tags.kernel import Fit, Points
from retrieval.metric import Doubles, Floats, Ids, Mask, Metric, mean_of
from retrieval.scan.joint import JointIndex

MOST_EXAMPLES = 256
"""Of a tag's images, and of its refusals. A sample stands for any more."""
BACKGROUND = 160
"""So many unjudged images are drawn at random, as weak examples of what the tag is not."""
MARK_NOISE = 0.2
REFUSED_TARGET = -0.1
"""A tagged image is fitted to 1, and an unjudged one to 0."""
REFERENCE_EXAMPLES = 5
"""The reference variance counts as so many tagged images."""
FOCUS = 0.45
"""A component's weight goes with this power of how little the tagged images vary in it."""
AGREEMENT = 0.9
"""Words count if the typical tagged image is nearer to them than this share of all images."""


@dataclass(frozen=True, eq=False)
class Lesson:
    index: JointIndex
    feature_weights: Doubles
    members: Ids
    """The images that have the tag."""
    refused: Ids
    words: Floats | None = None
    """The tag's name as a vector, which is NaN outside the feature that reads words."""

    @property
    def is_empty(self) -> bool:
        return not len(self.members) and not len(self.refused) and self.words is None

    @property
    def judged(self) -> Ids:
        return np.concatenate([self.members, self.refused])

    def unjudged(self) -> Mask:
        """By id."""
        unjudged = self.index.present.copy()
        unjudged[self.judged] = False
        return unjudged

    def background(self) -> Ids:
        return self.index.sample(BACKGROUND, excluding=self.judged)


@dataclass(frozen=True, eq=False)
class Model:
    """A fit to some tagged images, the words if they count, some refusals and the background, in that order."""

    metric: Metric
    """Its point is the centre of the good examples."""
    vectors: Floats
    targets: Doubles
    fit: Fit
    members: Ids
    background: Ids

    @classmethod
    def of(cls, lesson: Lesson, background: Ids, background_noise: float) -> Self:
        index, members, refused = lesson.index, sample(lesson.members), sample(lesson.refused)
        unjudged = index.vectors(background)
        good = _with_words(index.vectors(members), lesson, unjudged)
        metric = _metric_of(good, lesson)
        vectors = np.vstack([good, index.vectors(refused), unjudged])
        counts = len(good), len(refused), len(background)
        targets = np.repeat([1, REFUSED_TARGET, 0], counts)
        noise = np.repeat([MARK_NOISE, MARK_NOISE, background_noise], counts)
        return cls(
            metric, vectors, targets, Fit.of(Points.of(vectors, metric), targets, noise), members, background
        )

    def scores(self, vectors: Floats) -> Doubles:
        return self.fit.scores(Points.of(vectors, self.metric).to(self.fit.examples))


def sample(ids: Ids, count: int = MOST_EXAMPLES) -> Ids:
    """Up to `count` of the ids, chosen by a hash, so that a few more ids change the sample little."""
    if len(ids) <= count:
        return ids
    hashes = ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return np.sort(ids[np.argpartition(hashes, count)[:count]])


def _with_words(members: Floats, lesson: Lesson, unjudged: Floats) -> Floats:
    """The words are one more good example, unless the images show that they mean something else."""
    if lesson.words is None:
        return members
    is_read = ~np.isnan(lesson.words)

    def distances(vectors: Floats) -> Floats:
        squares = np.square(vectors[:, is_read] - lesson.words[is_read]).sum(axis=1)  # type: ignore[index]
        return np.asarray(squares[~np.isnan(squares)])

    own, others = distances(members), distances(unjudged)
    if len(own) and len(others) and np.mean(others > np.median(own)) < AGREEMENT:
        return members
    return np.vstack([members, np.where(is_read, lesson.words, mean_of(members))])


def _metric_of(good: Floats, lesson: Lesson) -> Metric:
    """The distance from the examples' centre, by the features that any of them has."""
    layout, u, centre = lesson.index.layout, lesson.feature_weights, mean_of(good)
    known = u * ~np.isnan(layout.total(centre))
    u = known / known.sum() if known.any() else u
    spread = np.nansum(np.square(good - centre), axis=0) / layout.variance
    w = (spread + REFERENCE_EXAMPLES) ** -FOCUS
    w *= layout.spread(layout.total(layout.variance) / layout.total(w * layout.variance))
    return Metric(layout, np.where(np.isnan(centre), layout.mean, centre), u, w)
