"""The quality of the first ranking, before any feedback."""

from dataclasses import dataclass

import numpy as np

from app.evaluation.bench import Bench
from retrieval import measures
from retrieval.metric import Doubles, Ids

DEPTHS = (10, 20, 40, 80)


@dataclass(frozen=True, eq=False)
class Score:
    """Means over queries. A query is left out of its own results."""

    hits: dict[str, float]
    """Images of the query's class among the first 10, 20, 40 and 80."""
    precision_at_20: float
    mean_average_precision: float


@dataclass(frozen=True, eq=False)
class RankingQuality:
    overall: Score
    by_class: dict[str, Score]
    precision_by_recall: Doubles
    """At recalls of 0.05, 0.10 and so on."""
    worst_queries: list[str]
    """The worst query of each class, worst first."""


def measure_ranking(bench: Bench, queries: Ids) -> RankingQuality:
    labels = bench.images.labels
    relevant = [labels[bench.ranking(query)] == labels[query] for query in queries]
    hits = np.array([measures.hits(each, DEPTHS) for each in relevant])
    average_precision = np.array([measures.precisions(each).mean() for each in relevant])

    def score(among: Ids) -> Score:
        by_depth = dict(zip(map(str, DEPTHS), hits[among].mean(axis=0).tolist(), strict=True))
        return Score(by_depth, by_depth["20"] / 20, float(average_precision[among].mean()))

    members = {label: np.flatnonzero(labels[queries] == label) for label in np.unique(labels[queries])}
    worst = np.array([among[average_precision[among].argmin()] for among in members.values()])
    return RankingQuality(
        overall=score(np.arange(len(queries))),
        by_class={bench.images.classes[label]: score(among) for label, among in members.items()},
        precision_by_recall=np.mean([measures.precision_at_recalls(each) for each in relevant], axis=0),
        worst_queries=[
            bench.images.names[queries[n]] for n in sorted(worst, key=lambda n: average_precision[n])
        ],
    )
