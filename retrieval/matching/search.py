"""From a query to its matches: look up its keypoints, let them vote, and prove the likeliest images."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from retrieval.matching.alignment import Picture
from retrieval.matching.consensus import Proposal, proposals
from retrieval.matching.index import KeypointIndex
from retrieval.matching.proof import Match, proved
from retrieval.matching.query import Query
from retrieval.matching.votes import votes
from retrieval.metric import Floats, Mask

NEIGHBOURS, BALLOTS = 24, 1000
"""The least that are kept for each keypoint, and that are tested for geometry. Both grow with the matches asked for."""
STRONG = 5.0
"""Chance seldom gives a proposal this weight, so to fail with it tells little about the next."""
PATIENCE, STRONG_FAILURE = 10.0, 0.2
"""The search ends after so many failures in a row, of which a strong proposal's counts as the second."""
SPARE = 5
"""Matches to prove beyond those asked for, since weights only roughly foretell scores."""
RIVAL = 0.5
"""An image that matches is tried in another way only if that has this share of the weight. It may be symmetric."""


def proposed(
    index: KeypointIndex, query: Query, centres: Floats, spreads: Floats, k: int, allowed: Mask | None = None
) -> list[Proposal]:
    """Enough proposals for `k` matches, the strongest first."""
    found = index.search(query.vectors, centres, spreads, NEIGHBOURS + k, allowed)
    return proposals(votes(found, query, BALLOTS + 2 * k), query.transforms, 100 + 3 * k)


def matches(
    query: Query, candidates: list[Proposal], k: int, grey_of: Callable[[int], NDArray[np.uint8] | None]
) -> list[Match]:
    """At least the best `k` of the candidates that prove true, the best first.

    `grey_of` gives a stored image's pixels, or None if it is gone.
    """
    found: dict[int, Match] = {}
    weights: dict[int, float] = {}
    failures = 0.0
    for proposal in candidates:
        if failures >= PATIENCE or len(found) >= k + SPARE:
            break
        earlier = found.get(proposal.image)
        if earlier and proposal.weight < RIVAL * weights[proposal.image]:
            continue
        grey = grey_of(proposal.image)
        match = None if grey is None else proved(query, Picture(grey), proposal)
        if match is None:
            failures += STRONG_FAILURE if proposal.weight >= STRONG else 1
        elif earlier is None or match.score > earlier.score:
            found[proposal.image], weights[proposal.image], failures = match, proposal.weight, 0
    return sorted(found.values(), key=lambda match: (-match.score, match.image))
