"""`lookalike sync`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.common import INCOMPLETE, Data, Database, Json

if TYPE_CHECKING:
    from app.services.ingest.feeds.syncing import Summary

REFUSALS_PRINTED = 100


def sync(
    file: Annotated[Path, typer.Argument(metavar="FEED", help="A CSV, TSV or JSON Lines file.")],
    feed: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which feed this is. By default, the file's full path.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Allow removing more than half of the feed's images.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and change nothing.")] = False,
    decimal: Annotated[
        Literal[".", ","] | None, typer.Option(help="The decimal mark, if the file leaves it open.")
    ] = None,
    dates: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="Whether 01/02/2024 has the day or the month first.")
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Keep this column as text. May be repeated.")
    ] = None,
    encoding: Annotated[
        str, typer.Option(metavar="NAME", help="That of a file with no byte-order mark.")
    ] = "utf-8",
    as_json: Json = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Make the collection follow a feed. Safe to interrupt and to repeat."""
    from app.cli.opening import opened
    from app.services.ingest.feeds import syncing
    from app.services.ingest.feeds.rows import Notation
    from app.services.maintenance.finishing import finish

    notation = Notation(encoding, decimal, dates, text or ())
    with opened(data, database, "add") as (collection, runtime):
        extractor, jobs = runtime.extractor, runtime.jobs
        summary = syncing.sync(
            collection, extractor, jobs, file, notation, name=feed, force=force, dry_run=dry_run
        )
        if not dry_run:
            changed = any(summary.counts[outcome] for outcome in ("added", "changed", "removed"))
            finish(collection, extractor, jobs, changed=changed, tidy=bool(summary.counts["removed"]))
    (_print_json if as_json else _print_text)(summary, dry_run)
    if summary.refusals:
        raise typer.Exit(INCOMPLETE)


def _print_json(summary: "Summary", dry_run: bool) -> None:
    from app.cli.terminal import print_json

    failures = [refusal._asdict() for refusal in summary.refusals]
    details = {"failures": failures, "columns": summary.kinds, "notes": summary.notes}
    print_json({"feed": summary.feed, "dry_run": dry_run, **summary.counts, **details})


def _print_text(summary: "Summary", dry_run: bool) -> None:
    from app.cli.terminal import complain, printable, tally

    for line, key, reason in summary.refusals[:REFUSALS_PRINTED]:
        complain(f"line {line} ({key}): {reason}" if key else f"line {line}: {reason}")
    if len(summary.refusals) > REFUSALS_PRINTED:
        complain(f"{len(summary.refusals) - REFUSALS_PRINTED} more were refused. --json lists them all.")
    for note in summary.notes:
        complain(note)
    if summary.kinds:
        columns = ", ".join(f"{name} ({kind})" for name, kind in summary.kinds.items())
        print(f"Fields: {printable(columns)}.")
    print(tally(summary.counts, {}) + (". This was a dry run." if dry_run else "."))


COMMANDS = (sync,)
