"""From a query to its matches: look up its keypoints, let them vote, and prove the likeliest images."""

from collections.abc import Callable

from retrieval.matching.alignment import Picture
from retrieval.matching.consensus import proposals
from retrieval.matching.index import KeypointIndex
from retrieval.matching.match import Match
from retrieval.matching.proof import proved
from retrieval.matching.query import Query
from retrieval.matching.votes import votes
from retrieval.metric import Floats, Mask

NEIGHBOURS, BALLOTS, PROPOSALS = 24, 1000, 120
"""The least that each stage hands on. They grow with the matches asked for."""
STRONG = 5.0
"""Chance seldom gives a proposal this weight, so to fail with it tells little about the next."""
STRONG_FAILURE = 0.2
"""What such a failure counts as."""
PATIENCE = 10.0
"""The search ends after so many failures in a row."""
SPARE = 5
"""Matches to prove beyond those asked for, since weights only roughly foretell scores."""
RIVAL = 0.5
"""An image that matches is tried in another way only if that has this share of the weight. It may be symmetric."""


def search(
    index: KeypointIndex,
    query: Query,
    centres: Floats,
    spreads: Floats,
    k: int,
    file_of: Callable[[int], bytes | None],
    allowed: Mask | None = None,
) -> list[Match]:
    """The best `k` matches and perhaps a few more, the best first.

    `file_of` gives a small picture of a stored image, or None if the image is gone.
    """
    near = index.search(query.vectors, centres, spreads, NEIGHBOURS + k, allowed)
    found: dict[int, Match] = {}
    weights: dict[int, float] = {}
    failures = 0.0
    for proposal in proposals(votes(near, query, BALLOTS + 2 * k), query.transforms, PROPOSALS + 4 * k):
        if failures >= PATIENCE or len(found) >= k + SPARE:
            break
        earlier = found.get(proposal.image)
        if earlier and proposal.weight < RIVAL * weights[proposal.image]:
            continue
        file = file_of(proposal.image)
        match = None if file is None else proved(query, Picture.read(file), proposal)
        if match is None:
            failures += STRONG_FAILURE if proposal.weight >= STRONG else 1
        elif earlier is None or _merit(match) > _merit(earlier):
            found[proposal.image], weights[proposal.image], failures = match, proposal.weight, 0
    return sorted(found.values(), key=Match.rank)


def _merit(match: Match) -> float:
    """A symmetric thing fits in several ways. Of those that fit alike, upright and unmirrored is likeliest."""
    is_upright = match.transform[0, 0] > 0 and match.transform[1, 1] > 0
    return match.score * (1.01 if is_upright else 1)
