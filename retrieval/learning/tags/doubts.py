"""The images that fit their tag least."""

import numpy as np
from scipy.special import expit

from retrieval.learning.tags.candidates import nearest, scans
from retrieval.learning.tags.lesson import Lesson, Model
from retrieval.metric import Doubles, Ids

RIVALS = 150
"""So many of the untagged images nearest to the tag join the background. A wrong member resembles them."""
BACKGROUND_NOISE = 1.0
CHUNK = 2048
TYPICAL_LOG_ODDS, SLOPE = 8.0, 10.0
"""A typical member's log odds of being right, and their fall to a member that scores 0."""
LEAST_TYPICAL_SCORE = 0.1
DOUBTING_MEMBERS = 5
"""With so many other members, a low score counts half."""


def doubts(lesson: Lesson, members: Ids) -> tuple[Ids, Doubles]:
    """Some of the tag's images, least fitting first, and the probability that each deserves the tag."""
    if not len(members):
        return members, np.empty(0)
    index, background = lesson.index, lesson.background()
    rough = Model.of(lesson, background, BACKGROUND_NOISE)
    rivals = nearest(index, scans(rough), lesson.unjudged(), RIVALS)
    model = Model.of(lesson, np.union1d(background, rivals), BACKGROUND_NOISE)

    held_out = model.fit.held_out[: len(model.members)]
    was_seen = np.isin(members, model.members)
    scores = np.empty(len(members))
    scores[was_seen] = held_out[np.searchsorted(model.members, members[was_seen])]
    unseen = np.flatnonzero(~was_seen)
    for start in range(0, len(unseen), CHUNK):
        chunk = unseen[start : start + CHUNK]
        scores[chunk] = model.scores(index.vectors(members[chunk]))

    others = len(lesson.members) - 1
    shortfall = 1 - scores / max(np.median(held_out), LEAST_TYPICAL_SCORE)
    log_odds = TYPICAL_LOG_ODDS - SLOPE * shortfall * others / (others + DOUBTING_MEMBERS)
    order = np.argsort(scores, kind="stable")
    return members[order], expit(log_odds[order])
