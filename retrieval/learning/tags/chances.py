"""From scores to probabilities, and to the number of images that are left to find.

A score alone cannot give a probability: the larger the collection, the more unrelated images reach any score.
So an image is judged by its place among the unjudged, and by how the judged images scored when held out.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from retrieval.learning.remaining import scale
from retrieval.metric import Doubles, Floats, Ids

FITTED = Path(__file__).with_suffix(".json")
"""`benchmarks/fit_tags.py` writes it."""
SOFTNESS = 0.04
"""Scores that differ by about this much are not told apart."""
NEARNESS = 0.1
STEPS = 24
"""The images past the candidates are summed in so many ever larger steps."""
LANDMARKS = 64


@dataclass(frozen=True, eq=False)
class Profile:
    """How the scores of some unjudged images fall from the best to the worst."""

    ranks: Doubles
    """Ascending from 1: that of each candidate, and then one in the middle of each step."""
    scores: Doubles
    counts: Doubles
    """How many images each rank stands for."""

    @classmethod
    def of(cls, candidates: Doubles, drawn: Doubles, total: int) -> Self:
        """From the scores of the best images, and of some that were drawn at random from the others."""
        best = np.sort(candidates)[::-1]
        ranks, others = np.arange(1.0, len(best) + 1), total - len(best)
        if others <= 0 or not len(drawn):
            return cls(ranks, best, np.ones(len(best)))
        edges = np.geomspace(len(best), total, STEPS + 1)
        middles = np.sqrt(edges[:-1] * edges[1:]) + 0.5
        drawn_ranks = len(best) + (np.arange(len(drawn)) + 0.5) * others / len(drawn)
        # The scan orders images only roughly as the scores do, so its last ones are not the worst.
        last = np.quantile(best, 0.25)
        falling = np.minimum.accumulate([last, *np.sort(drawn)[::-1]])
        later = np.interp(np.log(middles), np.log([len(best), *drawn_ranks]), falling)
        scores = np.sort(np.append(best, later))[::-1]
        return cls(np.append(ranks, middles), scores, np.append(np.ones(len(best)), np.diff(edges)))

    def landmarks(self) -> Ids:
        """Ever farther apart places in the profile, between which probabilities may be interpolated."""
        wanted = np.geomspace(1, self.ranks[-1], LANDMARKS)
        return np.unique(np.searchsorted(self.ranks, wanted).clip(max=len(self.ranks) - 1))


@dataclass(frozen=True, eq=False)
class Evidence:
    """The held-out scores of samples of the tagged and the refused images, and how many there are in all."""

    member_scores: Doubles
    members: int
    refused_scores: Doubles
    refused: int
    unjudged: Profile
    """Of the whole collection, whatever the filters."""

    def signs(self, places: Ids) -> Doubles:
        """What is known of the image at some places in the profile, shape (places, signs).

        Counts enter only in proportion to the tag's size, so that the fit carries over to tags of any size.
        """
        profile = self.unjudged
        ranks, scores = profile.ranks[places], profile.scores[places]
        # Words alone are one example, which scores 0 when it is held out.
        members, member_scores = max(self.members, 1), self.member_scores if self.members else np.zeros(1)
        typical = np.median(member_scores)

        members_below = members * _mean(_steps(scores, member_scores))
        refused_above = self.refused * (1 - _mean(_steps(scores, self.refused_scores)))
        members_near = members * _mean(_bumps(scores, member_scores))
        refused_near = self.refused * _mean(_bumps(scores, self.refused_scores))
        others_near = _bumps(scores, profile.scores) @ profile.counts + refused_near
        lookalikes = profile.counts @ expit((profile.scores - typical) / SOFTNESS)
        signs = [
            scores,
            np.log1p(ranks / scale(members)),
            np.log1p(refused_above / scale(members)),
            np.log((members_below + 0.5) / (members + 1)),
            np.log((members_near + 0.3) / (others_near + 0.3)),
            np.log((lookalikes + 0.5) / scale(members)),
            typical,
            profile.scores[:10].mean(),
            members**-0.5,
            self.refused / (self.refused + scale(members) / 5),
        ]
        return np.column_stack(np.broadcast_arrays(*signs))

    def probabilities(self, scores: Doubles) -> Doubles:
        """That an unjudged image with each score deserves the tag."""
        ranks, places = self.unjudged.ranks, self.unjudged.landmarks()
        log_odds = np.minimum.accumulate(_fitted().log_odds(self.signs(places)))
        by_rank = expit(np.interp(ranks, ranks[places], log_odds))
        return np.asarray(np.interp(-scores, -self.unjudged.scores, by_rank))


class Network(NamedTuple):
    """A logistic regression on the signs, and on a few hidden units of them."""

    hidden: Doubles
    """Shape (signs + 1, units). The last row holds the biases."""
    output: Doubles
    """A weight for each sign, then the bias, then one for each unit."""

    def layer(self, signs: Doubles) -> Doubles:
        inputs = np.column_stack([signs, np.ones(len(signs))])
        return np.hstack([inputs, np.tanh(inputs @ self.hidden)])

    def log_odds(self, signs: Doubles) -> Doubles:
        return self.layer(signs) @ self.output


@cache
def _fitted() -> Network:
    return Network(**{name: np.array(each) for name, each in json.loads(FITTED.read_text()).items()})


def _steps(scores: Doubles, examples: Doubles) -> Doubles:
    """About 1 where the score is above the example's, shape (scores, examples)."""
    return np.asarray(expit((scores[:, None] - examples) / SOFTNESS))


def _bumps(scores: Doubles, examples: Doubles) -> Floats:
    """About 1 where the score is near the example's."""
    gaps = np.subtract(scores[:, None], examples, dtype=np.float32) / np.float32(NEARNESS)
    return np.asarray(np.exp(-np.minimum(gaps * gaps, 50)))  # Subnormal results would be slow.


def _mean(by_example: Doubles | Floats) -> Doubles:
    return np.asarray(by_example.sum(axis=1) / max(by_example.shape[1], 1), np.float64)
