"""A simulated user, who marks every image on each page of unseen results by its class."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from app.evaluation.bench import Bench
from retrieval.learning.feedback import METHODS
from retrieval.metric import Doubles, Floats, Ids, Mask, Metric

PAGE, ROUNDS = 20, 4
NOTHING = np.empty(0, np.int64)


class Task(NamedTuple):
    """What the user starts from, and is looking for."""

    start: Metric
    query: Ids
    """The query image, or nothing if the search starts from words."""
    label: int
    """The class that the user wants."""


Rule = Callable[[Bench, Task, Ids, Mask], Ids]
"""From the marked images, and which of them are relevant, to the head of a ranking: a page more than them."""


@dataclass(frozen=True, eq=False)
class FeedbackQuality:
    """Means over searches, before feedback and after each round."""

    newly_found: Doubles
    """Relevant images on the page of unseen results."""
    top_20: Doubles
    """Relevant images at the head of the ranking, which those marked relevant may stay in."""
    found_after_feedback: float
    """The sum of `newly_found` without the first page."""


def by_example(bench: Bench, query: int) -> Task:
    return Task(bench.like(query), np.array([query]), bench.images.labels[query])


def by_words(bench: Bench, embedding: Floats, label: int) -> Task:
    point = bench.space.vectors({"semantic": embedding[None]})[0]
    return Task(bench.space.metric(point, bench.space.starting_weights(["semantic"])), NOTHING, label)


def measure_feedback(bench: Bench, rule: Rule, tasks: Iterable[Task]) -> FeedbackQuality:
    newly_found, top = np.mean([_session(bench, rule, task) for task in tasks], axis=0).T.copy()
    return FeedbackQuality(newly_found, top, float(newly_found[1:].sum()))


def _session(bench: Bench, rule: Rule, task: Task) -> list[tuple[int, int]]:
    wanted = bench.images.labels == task.label
    marked, counts = NOTHING, []
    for number in range(ROUNDS + 1):
        rows = (rule if number else no_feedback)(bench, task, marked, wanted[marked])
        rows = rows[~np.isin(rows, np.append(task.query, marked[~wanted[marked]]))]
        page = rows[~np.isin(rows, marked)][:PAGE]
        counts.append((wanted[page].sum(), wanted[rows[:PAGE]].sum()))
        marked = np.append(marked, page)
    return counts


def learning(method: str, bench: Bench, task: Task, marked: Ids, liked: Mask) -> Ids:
    return _head(bench, bench.learned(method, task.start, task.query, marked, liked), marked)


def no_feedback(bench: Bench, task: Task, marked: Ids, liked: Mask) -> Ids:
    return _head(bench, task.start, marked)


def average_vector(bench: Bench, task: Task, marked: Ids, liked: Mask) -> Ids:
    """Qdrant's default rule: search from 2·mean relevant − mean irrelevant."""
    good = np.vstack([task.start.point, bench.vectors[marked[liked]]]).mean(axis=0)
    bad = good if liked.all() else bench.vectors[marked[~liked]].mean(axis=0)
    return _head(bench, bench.space.metric(2 * good - bad, task.start.feature_weights), marked)


def best_score(bench: Bench, task: Task, marked: Ids, liked: Mask) -> Ids:
    """Qdrant's other rule, which no single distance expresses.

    Images whose nearest example is relevant come first, nearest first; then the rest, farthest first.
    """
    weights = task.start.weights.astype(np.float32)
    examples = np.vstack([task.start.point, bench.vectors[marked]], dtype=np.float32)
    squares = bench.vectors @ (-2 * weights * examples).T + examples**2 @ weights
    squares += (bench.vectors**2 @ weights)[:, None]
    relevant = np.append(True, liked)
    good, bad = (squares[:, which].min(axis=1, initial=np.inf) for which in (relevant, ~relevant))
    return np.lexsort((np.where(good < bad, good, -bad), good >= bad))


def _head(bench: Bench, metric: Metric, marked: Ids) -> Ids:
    return bench.search(metric, len(marked) + PAGE + 1)


RULES: dict[str, Rule] = {
    **{method: partial(learning, method) for method in METHODS},
    "average_vector": average_vector,
    "best_score": best_score,
    "no feedback": no_feedback,
}
