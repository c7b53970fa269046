"""An evaluation as one HTML page that needs no other file."""

from base64 import b64encode
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from app.evaluation import tables
from app.evaluation.bench import Bench
from app.evaluation.effort_tables import effort_tables
from app.evaluation.labelled import read_frame
from app.evaluation.run import MIX, Evaluation
from app.evaluation.simulation import PAGE, ROUNDS
from app.services.images.outputs import output_file
from app.services.shapes import path_as_text
from features.thumbnail import thumbnail
from retrieval.measures import RECALLS

WORST_QUERIES, RESULTS_SHOWN = 8, 7
TEMPLATES = Environment(
    loader=PackageLoader("app.evaluation"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


class ShownPicture(NamedTuple):
    role: str
    """`query`, `hit` or `miss`."""
    name: str
    label: str
    jpeg: str
    """In base 64."""


def write_report(file: Path, name: str, bench: Bench, result: Evaluation) -> None:
    page = _page(name, bench, result)
    with output_file(file) as output:
        output.write(page.encode())


def _page(name: str, bench: Bench, result: Evaluation) -> str:
    worst_queries = result.retrieval[MIX].worst_queries[:WORST_QUERIES]
    return TEMPLATES.get_template("report.html").render(
        name=path_as_text(name),
        summary=tables.summary(result),
        headlines=_headlines(result),
        recalls=RECALLS,
        precision_by_recall={name: quality.precision_by_recall for name, quality in result.retrieval.items()},
        retrieval_tables=tables.retrieval_tables(result),
        page=PAGE,
        rounds=range(ROUNDS + 1),
        found_so_far={rule: np.cumsum(quality.newly_found) for rule, quality in result.feedback.items()},
        top_20={rule: quality.top_20 for rule, quality in result.feedback.items()},
        feedback_tables=tables.feedback_tables(result) + effort_tables(result.effort),
        classification_tables=tables.classification_tables(result),
        copy_tables=tables.copy_tables(result.copies),
        worst_queries=[_query_and_results(bench, query) for query in worst_queries],
    )


def _headlines(result: Evaluation) -> dict[str, str]:
    score, found = result.retrieval[MIX].overall, result.feedback["default"].found_after_feedback
    return {
        "Precision at 20": f"{score.precision_at_20:.3f}",
        "Mean average precision": f"{score.mean_average_precision:.3f}",
        "Found with feedback": f"{found:.1f} of {PAGE * ROUNDS}",
        "Classification accuracy": f"{result.classification['default'].accuracy:.3f}",
    }


def _query_and_results(bench: Bench, query_name: str) -> list[ShownPicture]:
    images = bench.images
    query = images.names.index(query_name)

    def shown(row: int, role: str) -> ShownPicture:
        jpeg = b64encode(thumbnail(read_frame(images.paths[row]))).decode()
        return ShownPicture(role, images.names[row], images.classes[images.labels[row]], jpeg)

    results = [
        shown(row, "hit" if images.labels[row] == images.labels[query] else "miss")
        for row in bench.ranking(query)[:RESULTS_SHOWN]
    ]
    return [shown(query, "query"), *results]
