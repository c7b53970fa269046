"""`lookalike add`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import INCOMPLETE, Data, Database, Json, Scheduler
from app.errors import NotFound

if TYPE_CHECKING:
    from app.runtime import Runtime
    from app.runtime.jobs import Progress
    from app.services.collection import Collection

ALWAYS_COUNTED = ("added", "known", "updated", "moved", "missing", "pruned", "skipped")
SOMETIMES_COUNTED = ("merged", "removed", "mended")
CHANGES = ("added", "updated", "moved", "merged", "pruned")

Exclude = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PATTERN", help="Leave these out, as in .gitignore. May be repeated. The folder remembers it."
    ),
]


def add(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    tag: Annotated[list[str] | None, typer.Option(help="Give each image this tag. May be repeated.")] = None,
    in_place: Annotated[bool, typer.Option("--in-place", help="Record the paths, and copy nothing.")] = False,
    exclude: Exclude = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove in-place images whose originals are gone.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Prune even folders that look like unmounted drives.")
    ] = False,
    restore_removed: Annotated[
        bool, typer.Option("--restore-removed", help="Add again the files whose images were removed.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count what would happen.")] = False,
    scheduler: Scheduler = None,
    as_json: Json = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Add files and folders. Safe to interrupt and to repeat."""
    from app.cli.opening import opened
    from app.runtime.cluster import cluster_extractor
    from app.services.ingest.folders import add_paths
    from app.services.maintenance.finishing import finish

    with ExitStack() as stack:
        if dry_run:
            collection, runtime = _opened_or_empty(stack, data, database)
        else:
            collection, runtime = stack.enter_context(opened(data, database, "add"))
        extractor = runtime.extractor
        if scheduler:
            extractor = stack.enter_context(cluster_extractor(scheduler, runtime.memory_budget))
        progress = add_paths(
            collection,
            extractor,
            runtime.jobs,
            paths,
            tag or (),
            exclude or (),
            in_place=in_place,
            prune=prune,
            force=force,
            restore_removed=restore_removed,
            dry_run=dry_run,
        )
        if not dry_run:
            changed = any(progress.counts[outcome] for outcome in CHANGES)
            finish(collection, extractor, runtime.jobs, changed=changed, tidy=prune)

    _print_summary(progress, as_json=as_json, dry_run=dry_run)
    if progress.failures:
        raise typer.Exit(INCOMPLETE)


def _opened_or_empty(
    stack: ExitStack, data: Path | None, database: str | None
) -> "tuple[Collection, Runtime]":
    """A dry run must not make a collection, so a temporary one stands in for it."""
    from tempfile import TemporaryDirectory

    from app.cli.opening import opened

    try:
        return stack.enter_context(opened(data, database))
    except NotFound:
        return stack.enter_context(opened(Path(stack.enter_context(TemporaryDirectory())), None, "restore"))


def _print_summary(progress: "Progress", *, as_json: bool, dry_run: bool) -> None:
    from app.cli import terminal

    shown = [*ALWAYS_COUNTED, *(each for each in SOMETIMES_COUNTED if as_json or progress.counts[each])]
    counts = {outcome: progress.counts[outcome] for outcome in shown}
    if as_json:
        terminal.print_json(counts | {"reasons": progress.reasons, "failures": progress.failures})
        return
    for failure in progress.failures:
        terminal.complain(f"{failure['name']}: {failure['reason']}")
    print(terminal.tally(counts, progress.reasons) + ".")
    if progress.counts["removed"]:
        print("The files of removed images stay out until you pass --restore-removed.")
    if dry_run:
        print("This was a dry run, and nothing was changed.")


COMMANDS = (add,)
