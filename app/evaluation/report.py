"""An evaluation as one HTML page that needs no other file."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from pathlib import Path

import numpy as np

from app.errors import Invalid
from app.evaluation import tables
from app.evaluation.bench import Bench
from app.evaluation.chart import line_chart
from app.evaluation.labelled import read_frame
from app.evaluation.run import MIX, Evaluation
from app.evaluation.simulation import PAGE, ROUNDS
from app.services.shapes import path_as_text
from features.thumbnail import thumbnail
from retrieval.measures import RECALLS

WORST_QUERIES, RESULTS_SHOWN = 8, 7


def write_report(file: Path, name: str, bench: Bench, result: Evaluation) -> None:
    page = _page(name, bench, result)
    try:
        file.write_text(page, encoding="utf-8")
    except OSError as error:
        raise Invalid(
            f"Cannot write {file}: {error.strerror}. Choose another place for the report."
        ) from error


def _page(name: str, bench: Bench, result: Evaluation) -> str:
    title = f"Lookalike on {escape(path_as_text(name))}"
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{Path(__file__).with_name("report.css").read_text()}</style>
<h1>{title}</h1>
<p>{escape(tables.summary(result))}</p>
<dl>{_headlines(result)}</dl>
<h2>Retrieval</h2>
<section>{_precision_chart(result)}{_tables(tables.retrieval_tables(result))}</section>
<h2>Feedback</h2>
<p>A simulated user marks every image on each page. <code>average_vector</code> and <code>best_score</code>
are Qdrant's rules, run on the same vectors.</p>
<section>{_feedback_charts(result)}{_tables(tables.feedback_tables(result))}</section>
<h2>Classification</h2>
<section>{_tables(tables.classification_tables(result))}</section>
<h2>Worst queries</h2>
<p>Each row is the worst query of a class, then its first results. Those of another class are outlined.</p>
{"".join(_query(bench, query) for query in result.retrieval[MIX].worst_queries[:WORST_QUERIES])}
</html>
"""


def _headlines(result: Evaluation) -> str:
    score, found = result.retrieval[MIX].overall, result.feedback["default"].found_after_feedback
    figures = {
        "Precision at 20": f"{score.precision_at_20:.3f}",
        "Mean average precision": f"{score.mean_average_precision:.3f}",
        "Found with feedback": f"{found:.1f} of {PAGE * ROUNDS}",
        "Classification accuracy": f"{result.classification['default'].accuracy:.3f}",
    }
    return "".join(f"<div><dt>{name}</dt><dd>{figure}</dd></div>" for name, figure in figures.items())


def _precision_chart(result: Evaluation) -> str:
    lines = {name: quality.precision_by_recall for name, quality in result.retrieval.items()}
    return line_chart("Precision by recall", "Recall", RECALLS, (0, 0.25, 0.5, 0.75, 1), 1, lines)


def _feedback_charts(result: Evaluation) -> str:
    rounds, ticks = np.arange(ROUNDS + 1.0), range(ROUNDS + 1)
    found = {name: np.cumsum(quality.newly_found) for name, quality in result.feedback.items()}
    top = {name: quality.top_20 for name, quality in result.feedback.items()}
    charts = [("Relevant images found so far", PAGE * (ROUNDS + 1), found), ("Hits in the top 20", PAGE, top)]
    return "".join(line_chart(title, "Round", rounds, ticks, most, lines) for title, most, lines in charts)


def _tables(some: Iterable[tables.Table]) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "".join(
        f"<div><table><caption>{escape(table.title)}</caption>{row(table.header, 'th')}"
        f"{''.join(row(cells, 'td') for cells in table.rows)}</table></div>"
        for table in some
    )


def _query(bench: Bench, query_name: str) -> str:
    images, query = bench.images, bench.images.names.index(query_name)

    def picture(row: int) -> str:
        name, label = escape(images.names[row]), escape(images.classes[images.labels[row]])
        kind = "query" if row == query else "hit" if images.labels[row] == images.labels[query] else "miss"
        jpeg = b64encode(thumbnail(read_frame(images.paths[row]))).decode()
        return (
            f'<figure class="{kind}"><img src="data:image/jpeg;base64,{jpeg}" alt="{name}" title="{name}">'
            f"<figcaption>{label}</figcaption></figure>"
        )

    return (
        f'<div class="results">{"".join(map(picture, [query, *bench.ranking(query)[:RESULTS_SHOWN]]))}</div>'
    )
