"""How many relevant images a session has yet to find, from how quickly it has been finding them."""

from collections.abc import Sequence

import numpy as np

from retrieval.metric import Doubles

ENOUGH_MARKS = 20
"""With fewer, nothing is said of how many images remain."""
COEFFICIENTS = np.array([-1.706, 1.037, -0.199, 0.383, 5.711])
"""One for each number of `pace`. `benchmarks/fit_tags.py` fits them."""
LEAST_MEMORY, MEMORY_SHARE = 15, 0.1
"""A mark's weight falls by e with each so many later marks, plus this share of all the marks."""

Totals = Sequence[tuple[int, int]]
"""The numbers of relevant and of irrelevant marks that stood after each round."""


def remaining_after(totals: Totals) -> float | None:
    """None until there are marks enough, and one of them is relevant."""
    relevant, irrelevant = totals[-1]
    if not relevant or relevant + irrelevant < ENOUGH_MARKS:
        return None
    return float(scale(relevant) * np.exp(pace(totals) @ COEFFICIENTS))


def scale(found: int) -> int:
    """Counts are measured in this unit, so that the same constants suit classes of any size."""
    return found + 10


def pace(totals: Totals) -> Doubles:
    """What the marks say about how the search is going."""
    # A mark that was withdrawn later is taken out of the round that made it, or of one soon after.
    standing = np.minimum.accumulate(np.array([(0, 0), *totals])[::-1])[::-1]
    found, marks = standing[-1, 0], standing[-1].sum()
    faded = np.exp((standing.sum(axis=1) - marks) / (LEAST_MEMORY + MEMORY_SHARE * marks))
    added = np.diff(standing, axis=0)
    shares = added / np.maximum(added.sum(axis=1, keepdims=True), 1)
    hits, misses = np.diff(faded) @ shares + 0.01
    recent = hits / (hits + misses)
    return np.array([1, np.log(recent), np.log(1 - recent), np.log(marks / scale(found)), found**-0.5])
