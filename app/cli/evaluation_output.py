"""An evaluation in the terminal."""

import sys
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Column, Table

from app.cli.terminal import printable
from app.evaluation import tables
from app.evaluation.effort_tables import effort_tables
from app.evaluation.run import Evaluation


def progress() -> Progress:
    return Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def print_tables(result: Evaluation) -> None:
    _console().print(tables.summary(result))
    for section in (tables.retrieval_tables, tables.feedback_tables, tables.classification_tables):
        print_each(section(result))
    print_each(effort_tables(result.effort))
    print_each(tables.copy_tables(result.copies))


def print_each(some: Iterable[tables.Table]) -> None:
    console = _console()
    for title, header, rows in some:
        columns = [Column(h, justify="right" if n else "left", overflow="fold") for n, h in enumerate(header)]
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for row in rows:
            table.add_row(*map(printable, row))
        console.print(f"\n{title}", style="bold")
        console.print(table)


def _console() -> Console:
    """Class names are only text, and a pipe takes lines of any length."""
    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 4096)
