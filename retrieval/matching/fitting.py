"""From a rough transform to the one at which two pictures agree best."""

from typing import NamedTuple

import numpy as np

from retrieval.matching import geometry
from retrieval.matching.alignment import Comparison, Picture, compare, improved
from retrieval.matching.evidence import Evidence, evidence
from retrieval.matching.query import Query
from retrieval.metric import Doubles

ROUNDS = 8
SETTLED = 1.0
"""A fit that moves by fewer pixels than this is done."""
WORSE, BETTER = 0.9, 1.03
"""The change in support at which a round is undone, and that which earns another round."""


class Fit(NamedTuple):
    comparison: Comparison
    evidence: Evidence
    to_query: Doubles
    shares: tuple[float, float]
    """How much of the query, and of the stored picture, was compared."""

    @property
    def rarity(self) -> float:
        """Of the parts that agree."""
        return float(np.average(self.evidence.rarity, weights=self.evidence.proof))


def fitted(
    query: Query, stored: Picture, to_query: Doubles, is_negative: bool, within: Doubles
) -> Fit | None:
    """Improve the fit of the polygon `within` for as long as more of it comes to agree. None if nothing does."""
    best, former_support = None, 0.0
    for _ in range(ROUNDS):
        comparison = compare(query.picture, stored, to_query, is_negative, within)
        if comparison is None:
            break
        found = evidence(comparison, query)
        support = float(found.support.sum())
        if found.proof.sum() < 1 or support < WORSE * former_support:
            break
        in_query = geometry.area(geometry.moved(comparison.overlap, to_query))
        shares = in_query / query.picture.size.prod(), geometry.area(comparison.overlap) / stored.size.prod()
        # A pattern fits in many places, so it must not pull the fit away from the rest.
        to_query, movement = improved(comparison, (found.rarity / found.rarity.max()) ** 2)
        if movement < SETTLED:
            return Fit(comparison, found, to_query, shares)
        best = Fit(comparison, found, comparison.to_query, shares)
        if support < BETTER * former_support:
            break
        former_support = support
    return best
