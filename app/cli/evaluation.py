"""Runs an evaluation under a progress bar, and prints it."""

from pathlib import Path

import orjson
from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Column, Table

from app.errors import Invalid
from app.services.evaluation import tables
from app.services.evaluation.report import report
from app.services.evaluation.run import Evaluation, evaluate_folder
from app.services.options import Options
from app.settings import Settings


def run_evaluation(
    folder: Path, settings: Settings, options: Options, queries: int, as_json: bool, report_file: Path | None
) -> None:
    if report_file and not report_file.parent.is_dir():
        raise Invalid(
            f"There is no folder {report_file.parent} for the report. Create it, or choose another."
        )
    terminal = Console(stderr=True)
    with Progress(console=terminal, transient=True, disable=not terminal.is_terminal) as progress:
        bench, result = evaluate_folder(folder, settings, options, queries, progress.track)
    if as_json:
        print(
            orjson.dumps(
                result, default=lambda array: array.tolist(), option=orjson.OPT_NON_STR_KEYS
            ).decode()
        )
    else:
        _print_tables(result)
    if report_file:
        report_file.write_text(report(folder.resolve().name, bench, result), encoding="utf-8")


def _print_tables(result: Evaluation) -> None:
    console = Console(markup=False, highlight=False, emoji=False)  # class names are only text
    console.print(tables.summary(result))
    for section in (tables.retrieval_tables, tables.feedback_tables, tables.classification_tables):
        for title, (first, *others), rows in section(result):
            columns = [
                Column(first, overflow="fold"),
                *(Column(n, justify="right", overflow="fold") for n in others),
            ]
            table = Table(
                *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
            )
            for row in rows:
                table.add_row(*row)
            console.print(f"\n{title}", style="bold")
            console.print(table)
