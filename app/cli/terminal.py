"""Output for people: progress bars, tables and errors, in which users' text stays text."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import orjson
from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text

from app.runtime.jobs import Progress, Watcher

DOING = {
    "import": "Adding",
    "backfill": "Filling in",
    "index": "Rebuilding",
    "duplicates": "Comparing",
    "match": "Matching",
    "sync": "Following",
    "vectors": "Loading",
    "export": "Exporting",
    "backup": "Writing",
    "restore": "Restoring",
    "verify": "Checking",
    "compile": "Compiling",
}


def printable(text: object) -> str:
    """The text with control characters spelt out, so that a name cannot steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def complain(message: str) -> None:
    print(f"lookalike: {printable(message)}", file=sys.stderr)


def print_json(content: object) -> None:
    print(orjson.dumps(content, option=orjson.OPT_UTC_Z | orjson.OPT_SERIALIZE_NUMPY).decode())


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console().print(table)


def title(progress: Progress) -> str:
    return f"{DOING[progress.kind]} {printable(progress.subject)}"


def tally(counts: Mapping[str, int], reasons: Mapping[str, int]) -> str:
    """Such as "7 added, 2 skipped (1 damaged, 1 not an image)"."""
    why = ", ".join(f"{count} {reason}" for reason, count in sorted(reasons.items()))
    notes = {"skipped": why and f" ({why})"}
    return ", ".join(f"{count} {outcome}{notes.get(outcome, '')}" for outcome, count in counts.items())


class _Rate(bars.ProgressColumn):
    def render(self, task: bars.Task) -> Text:
        return Text(f"{task.speed or 0:.0f}/s")


@contextmanager
def progress_bars() -> Iterator[Watcher]:
    """Shows each running job on the error stream, if that is a terminal."""
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.MofNCompleteColumn()
    display = bars.Progress(
        *columns,
        _Rate(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    )
    tasks: dict[str, bars.TaskID] = {}

    def watch(progress: Progress) -> None:
        if progress.id not in tasks:
            tasks[progress.id] = display.add_task(title(progress))
        running = progress.state == "running"
        display.update(tasks[progress.id], total=progress.total, completed=progress.done, visible=running)

    with display:
        yield watch
