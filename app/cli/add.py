"""`lookalike add`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import INCOMPLETE, Data, Database, Json

ALWAYS_COUNTED = ("added", "known", "updated", "moved", "missing", "pruned", "skipped")


def add(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    tag: Annotated[list[str] | None, typer.Option(help="Give each image this tag. May be repeated.")] = None,
    in_place: Annotated[bool, typer.Option("--in-place", help="Record the paths, and copy nothing.")] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove in-place images whose originals are gone.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Extract on this Dask cluster.")
    ] = None,
    as_json: Json = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Add files and folders. Safe to interrupt and to repeat."""
    from app.cli import terminal
    from app.cli.opening import opened
    from app.runtime.cluster import cluster_extractor
    from app.services.ingest.folders import add_paths
    from app.services.maintenance.backfill import backfill

    with ExitStack() as stack:
        collection, runtime = stack.enter_context(opened(data, database, "add"))
        extractor = runtime.extractor
        if scheduler:
            extractor = stack.enter_context(cluster_extractor(scheduler, runtime.memory_budget))
        progress = add_paths(
            collection, extractor, runtime.jobs, paths, tag or (), in_place=in_place, prune=prune
        )
        backfill(collection, extractor, runtime.jobs)
        if progress.done > progress.counts["known"] + progress.counts["skipped"] or progress.counts["pruned"]:
            collection.maintain_indexes(tidy=prune)  # so that the next search starts from a snapshot

    counts = {outcome: progress.counts[outcome] for outcome in ALWAYS_COUNTED}
    if as_json:
        terminal.print_json(counts | {"reasons": progress.reasons, "failures": progress.failures})
    else:
        for failure in progress.failures:
            terminal.complain(f"{failure['name']}: {failure['reason']}")
        print(terminal.tally(counts, progress.reasons) + ".")
    if progress.failures:
        raise typer.Exit(INCOMPLETE)


COMMANDS = (add,)
