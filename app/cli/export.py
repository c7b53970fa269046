"""`lookalike export`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import INCOMPLETE, Data, Database, Json
from app.cli.querying import ContainsFilter, TagFilter, WhereFilter, filters_from


def export(
    file: Annotated[Path, typer.Argument(help="The .npz, .csv or .jsonl file to write.")],
    tag: TagFilter = None,
    where: WhereFilter = None,
    contains: ContainsFilter = None,
    files: Annotated[Path | None, typer.Option(metavar="DIR", help="Copy the originals here.")] = None,
    values: Annotated[
        bool, typer.Option("--values", help="Write raw values, and not ranking vectors.")
    ] = False,
    as_json: Json = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Write the images as arrays for NumPy, or as rows that `sync` reads back."""
    from app.cli import terminal
    from app.cli.opening import opened
    from app.services.images import export as exporting

    filters = filters_from(tag, where, contains)
    with opened(data, database) as (collection, runtime):
        done = exporting.export(collection, runtime.jobs, file, filters, raw_values=values, copy_to=files)
    if as_json:
        failures = [{"id": image_id, "reason": reason} for image_id, reason in done.failures.items()]
        terminal.print_json({"exported": done.images, "copied": done.copied, "failures": failures})
    else:
        for reason in done.failures.values():
            terminal.complain(reason)
        print(f"Exported {done.images} images" + (f", and copied {done.copied} originals." if files else "."))
    if done.failures:
        raise typer.Exit(INCOMPLETE)


COMMANDS = (export,)
