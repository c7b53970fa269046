"""A simulated user, who starts from one image and marks pages until nearly all of its class is found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from app.evaluation.bench import Bench
from app.evaluation.simulation import PAGE, RULES, by_example
from app.services.learning.lessons import lesson_from
from retrieval.learning.remaining import remaining_after
from retrieval.learning.tags.lesson import Lesson
from retrieval.learning.tags.suggestions import suggest
from retrieval.metric import Doubles, Ids, Mask
from retrieval.scan.index import Index
from retrieval.scan.joint import JointIndex

TAG = "tag"
METHODS = (TAG, "default", "average_vector", "best_score")
SEARCHES, MOST_MARKS = 40, 1000
GOAL = 0.9
STOPPING_SHARE = 0.05
"""The user stops when `remaining` is below this share of the images found."""
PROBABILITY_EDGES = (0.1, 0.3, 0.5, 0.7, 0.9)
REMAINING_EDGES = (2, 5, 10, 20, 50)


@dataclass(frozen=True, eq=False)
class Effort:
    """Means over searches. A method that gives no `remaining` or no `probability` has None or no bands."""

    marks_to_goal: float
    marks_at_stop: float | None
    recall_at_stop: float | None
    remaining: list[dict[str, float]]
    probability: list[dict[str, float]]


class Page(NamedTuple):
    rows: Ids
    probabilities: Doubles
    remaining: float | None


@dataclass
class Tally:
    costs: list[int] = field(default_factory=list)
    stops: list[tuple[int, float]] = field(default_factory=list)
    remaining: list[tuple[float, float]] = field(default_factory=list)
    probability: list[tuple[float, float]] = field(default_factory=list)


def measure_effort(bench: Bench, method: str, queries: Ids) -> Effort:
    tally = Tally()
    pages_of = (
        partial(tag_pages, bench, index_of(bench)) if method == TAG else partial(session_pages, bench, method)
    )
    for query in queries:
        wanted = bench.images.labels == bench.images.labels[query]
        _search(pages_of(query, wanted), wanted, tally, estimates=method in (TAG, "default"))
    marks, recall = np.mean(tally.stops, axis=0).tolist() if tally.stops else (None, None)
    return Effort(
        float(np.mean(tally.costs)),
        marks,
        recall,
        _bands(tally.remaining, REMAINING_EDGES),
        _bands(tally.probability, PROBABILITY_EDGES),
    )


def index_of(bench: Bench) -> JointIndex:
    """Each image's id is its row plus 1."""
    return JointIndex(bench.space.layout, Index.of(np.arange(len(bench.vectors)) + 1, bench.vectors), {})


def lesson_of(bench: Bench, index: JointIndex, marked: Ids, wanted: Mask) -> Lesson:
    rows = np.sort(marked)
    chosen = None if bench.weights is bench.space.default_weights else bench.weights
    return lesson_from(bench.space, index, rows[wanted[rows]] + 1, rows[~wanted[rows]] + 1, weights=chosen)


def tag_pages(bench: Bench, index: JointIndex, query: int, wanted: Mask) -> Iterator[Page]:
    marked = np.array([query])
    while True:
        ids, probabilities, remaining = suggest(lesson_of(bench, index, marked, wanted), PAGE)
        yield Page(ids - 1, probabilities, remaining)
        marked = np.append(marked, ids - 1)


def session_pages(bench: Bench, method: str, query: int, wanted: Mask) -> Iterator[Page]:
    task, marked, totals = by_example(bench, query), np.empty(0, np.int64), [(0, 0)]
    while True:
        rows = RULES[method if len(marked) else "no feedback"](bench, task, marked, wanted[marked])
        rows = rows[~np.isin(rows, np.append(marked, query))][:PAGE]
        yield Page(rows, np.empty(0), remaining_after(totals) if method == "default" else None)
        marked = np.append(marked, rows)
        totals.append((int(wanted[marked].sum()), int((~wanted[marked]).sum())))


def _search(pages: Iterator[Page], wanted: Mask, tally: Tally, *, estimates: bool) -> None:
    """Go on until both the goal is reached and the method's estimate, if it makes one, says to stop."""
    hits, total, stop = [True], int(wanted.sum()), None
    for rows, probabilities, remaining in pages:
        found = sum(hits)
        if remaining is not None:
            tally.remaining.append((remaining, total - found))
            if stop is None and remaining < STOPPING_SHARE * found:
                stop = len(hits), found / total
        is_done = found >= GOAL * total and (stop is not None or not estimates)
        if is_done or not len(rows) or len(hits) > MOST_MARKS:
            break
        tally.probability += zip(probabilities, wanted[rows], strict=False)
        hits += wanted[rows].tolist()
    tally.costs.append(int(np.searchsorted(np.cumsum(hits), GOAL * total)))
    if estimates:
        tally.stops.append(stop or (len(hits), sum(hits) / total))


def _bands(pairs: list[tuple[float, float]], edges: tuple[float, ...]) -> list[dict[str, float]]:
    """For each range of estimates: their number, their mean, and the mean of the truth."""
    said, true = np.reshape(pairs, (-1, 2)).T
    band = np.digitize(said, edges)
    return [
        {
            "count": int(sum(band == n)),
            "said": float(said[band == n].mean()),
            "true": float(true[band == n].mean()),
        }
        for n in np.unique(band)
    ]
