"""An evaluation as tables of text, for the terminal and the report alike."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from app.evaluation.copies import CopyQuality
from app.evaluation.ranking import DEPTHS, Score
from app.evaluation.run import MIX, Evaluation
from app.evaluation.simulation import PAGE, ROUNDS, FeedbackQuality

SCORE_HEADER = [*(f"Top {depth}" for depth in DEPTHS), "P@20", "mAP"]
ROUND_HEADER = ["Start", *(f"Round {number + 1}" for number in range(ROUNDS))]


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def summary(result: Evaluation) -> str:
    skipped = f" Skipped files, unreadable or alone in their class: {result.skipped}." * bool(result.skipped)
    return (
        f"{result.images} images in {len(result.classes)} classes; {result.queries} queries, "
        f"{result.sessions} of them with feedback.{skipped}"
    )


def retrieval_tables(result: Evaluation) -> list[Table]:
    weights = {MIX: 1.0} | result.weights
    alone = {name: quality.by_class for name, quality in result.retrieval.items() if name != MIX}

    def best_feature(label: str) -> str:
        name = max(alone, key=lambda name: alone[name][label].precision_at_20)
        return f"{name} {alone[name][label].precision_at_20:.3f}"

    return [
        Table(
            "Hits by feature",
            ["Feature", "Weight", *SCORE_HEADER],
            [
                [name, f"{weights[name]:.3f}", *_score(each.overall)]
                for name, each in result.retrieval.items()
            ],
        ),
        Table(
            "Hits of the mix by class",
            ["Class", *SCORE_HEADER, "Best feature, P@20"],
            [
                [name, *_score(each), best_feature(name)]
                for name, each in result.retrieval[MIX].by_class.items()
            ],
        ),
    ]


def feedback_tables(result: Evaluation) -> list[Table]:
    tables = [
        _newly_found(f"Relevant images on each page of {PAGE} unseen", result.feedback),
        Table(
            f"Hits in the top {PAGE}, with those marked relevant",
            ["Method", *ROUND_HEADER],
            [[name, *_figures(each.top_20, 1)] for name, each in result.feedback.items()],
        ),
    ]
    if result.feedback_from_words:
        tables.append(
            _newly_found("Relevant unseen images, from the class's name", result.feedback_from_words)
        )
    return tables


def classification_tables(result: Evaluation) -> list[Table]:
    default = result.classification["default"]
    numbered = [f"{number} {name}" for number, name in enumerate(result.classes, start=1)]
    return [
        Table(
            f"Classifiers, from {result.examples_each} examples a class",
            ["Classifier", "Accuracy", "Recall", "Precision", "Efficiency"],
            [
                [name, *_figures([c.accuracy, c.recall.mean(), c.precision.mean(), c.efficiency.mean()], 3)]
                for name, c in result.classification.items()
            ],
        ),
        Table(
            "The default classifier by class",
            ["Class", "Recall", "Precision", "Efficiency"],
            [
                [name, *_figures([default.recall[n], default.precision[n], default.efficiency[n]], 3)]
                for n, name in enumerate(numbered)
            ],
        ),
        Table(
            "Its confusion: each class's images by label given",
            ["", *(str(n + 1) for n in range(len(numbered)))],
            [[str(n + 1), *_figures(row, 0)] for n, row in enumerate(default.confusion)],
        ),
    ]


def copy_tables(copies: CopyQuality | None) -> list[Table]:
    if copies is None:
        return []
    rows = [[name, f"{each.recall:.3f}", str(each.others)] for name, each in copies.by_edit.items()]
    overall = ["all", f"{copies.recall:.3f}", str(sum(each.others for each in copies.by_edit.values()))]
    title = f"Matches of edited copies of {copies.originals} pictures, among {copies.stored}"
    return [Table(title, ["Edit", "Found the original", "Other matches"], [*rows, overall])]


def _newly_found(title: str, methods: Mapping[str, FeedbackQuality]) -> Table:
    return Table(
        title,
        ["Method", *ROUND_HEADER, f"Of {PAGE * ROUNDS}"],
        [
            [name, *_figures([*each.newly_found, each.found_after_feedback], 1)]
            for name, each in methods.items()
        ],
    )


def _score(score: Score) -> list[str]:
    return _figures(score.hits.values(), 1) + _figures(
        [score.precision_at_20, score.mean_average_precision], 3
    )


def _figures(numbers: Iterable[float], decimals: int) -> list[str]:
    return [f"{number:.{decimals}f}" for number in numbers]
