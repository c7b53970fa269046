"""The images that are likeliest to deserve a tag."""

from typing import NamedTuple

import numpy as np

from retrieval.learning.remaining import ENOUGH_MARKS
from retrieval.learning.tags.candidates import nearest, scans
from retrieval.learning.tags.chances import Evidence, Profile
from retrieval.learning.tags.graph import spread
from retrieval.learning.tags.kernel import Points
from retrieval.learning.tags.lesson import BACKGROUND, Lesson, Model, sample
from retrieval.metric import Doubles, Ids, Mask, Metric
from retrieval.scan.joint import JointIndex

CANDIDATES = 300
"""So many of the scan's best are ranked again. Later pages follow the scan."""
BACKGROUND_NOISE = 6.0
"""It is high, as the images that are still to be found lie among the unjudged."""


class Suggestions(NamedTuple):
    ids: Ids
    probabilities: Doubles
    remaining: float | None
    """The sum of the probabilities of all the allowed images, once there are marks enough to say."""


class Shortlist(NamedTuple):
    ids: Ids
    """Best first."""
    profile: Profile


def suggest(lesson: Lesson, count: int, allowed: Mask | None = None) -> Suggestions:
    """The first `count` unjudged images. `allowed` is by id, and chooses among them without changing the fit."""
    index, unjudged = lesson.index, lesson.unjudged()
    wanted = unjudged if allowed is None else unjudged & allowed
    if not wanted.any():
        return Suggestions(np.empty(0, np.int64), np.empty(0), 0.0)

    model = Model.of(lesson, lesson.background(), BACKGROUND_NOISE)
    metrics = scans(model)
    overall = shortlist(index, model, metrics, unjudged)
    ids, profile = overall if allowed is None else shortlist(index, model, metrics, wanted, filtered=True)
    if not len(ids):  # None of them has a feature that the tag's images have.
        return Suggestions(ids, np.empty(0), None)
    if count > len(ids) == CANDIDATES:
        wanted[ids] = False
        ids = np.append(ids, index.search(model.metric, count - len(ids), wanted).ids)
    ids = ids[:count]

    if not (model.targets > 0).any():  # Refusals alone say only that the tag is rare.
        return Suggestions(ids, np.full(len(ids), 1 / (len(lesson.refused) + 2)), None)
    by_rank = evidence_of(lesson, model, overall.profile).probabilities(profile.scores)
    can_say = len(lesson.members) > 0 and len(lesson.judged) >= ENOUGH_MARKS
    remaining = float(by_rank @ profile.counts) if can_say else None
    return Suggestions(ids, np.interp(np.arange(len(ids)) + 1, profile.ranks, by_rank), remaining)


def shortlist(
    index: JointIndex, model: Model, metrics: list[Metric], wanted: Mask, *, filtered: bool = False
) -> Shortlist:
    """The scan's best of the wanted images, ranked by the fit and then by their neighbours."""
    ids = nearest(index, metrics, wanted, CANDIDATES)
    points, fit = Points.of(index.vectors(ids), model.metric), model.fit
    squares = points.to(fit.examples)
    scores = fit.scores(squares)
    marked = len(model.targets) - len(model.background)
    marks = model.targets[:marked]
    final = spread(fit.squares[:marked, :marked], squares[:, :marked], points.to(points), marks, scores)

    if filtered:
        drawn = sample(np.flatnonzero(wanted), BACKGROUND)
        drawn_scores = model.scores(index.vectors(drawn))
    else:
        drawn, drawn_scores = model.background, fit.held_out[marked:]
    total = int(np.count_nonzero(wanted)) if len(ids) == CANDIDATES else len(ids)
    profile = Profile.of(scores, drawn_scores[~np.isin(drawn, ids, kind="sort")], total)
    return Shortlist(ids[np.lexsort((ids, -final))], profile)


def evidence_of(lesson: Lesson, model: Model, unjudged: Profile) -> Evidence:
    held_out = model.fit.held_out
    member_scores, refused_scores = held_out[: len(model.members)], held_out[model.targets < 0]
    return Evidence(member_scores, len(lesson.members), refused_scores, len(lesson.refused), unjudged)
