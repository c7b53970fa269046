"""`lookalike backfill`, `backup`, `restore` and `verify`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import INCOMPLETE, Data, Database, Json, Scheduler, settings_from

MISSING_LISTED = 20


def backfill(
    scheduler: Scheduler = None,
    as_json: Json = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Compute the features that stored images lack. Safe to interrupt, and to run beside the service."""
    from app.cli import terminal
    from app.cli.opening import opened
    from app.runtime.cluster import cluster_extractor
    from app.services.maintenance.backfill import backfill_by_command
    from app.services.maintenance.finishing import finish
    from app.services.maintenance.starting import declare

    with opened(data, database) as (collection, runtime), ExitStack() as stack:
        extractor = runtime.extractor
        if scheduler:
            extractor = stack.enter_context(cluster_extractor(scheduler, runtime.memory_budget))
        declare(collection.database, runtime.installed, settings_from(data=data, database=database))
        for fault in collection.catalogue().plugin_faults:
            terminal.complain(fault)
        progress = backfill_by_command(collection, extractor, runtime.jobs)
        finish(collection, extractor, runtime.jobs, changed=True)
    counts = {outcome: progress.counts[outcome] for outcome in ("filled", "failed")}
    if as_json:
        terminal.print_json(counts | {"failures": progress.failures})
    else:
        for failure in progress.failures:
            terminal.complain(f"{failure['name']}: {failure['reason']}")
        print(terminal.tally(counts, {}) + ".")
    if progress.failures:
        raise typer.Exit(INCOMPLETE)


def backup(
    file: Annotated[Path, typer.Argument(help="The zip file to write.")],
    as_json: Json = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Save the whole collection as it is at one moment. The service may go on running."""
    from app.cli import terminal
    from app.cli.opening import opened
    from app.services.maintenance import backup as backups

    with opened(data, database) as (collection, runtime):
        saved = backups.backup(collection, runtime.jobs, file)
    if as_json:
        terminal.print_json(saved._asdict() | {"path": terminal.printable(saved.path)})
    else:
        print(f"Saved {saved.images} images.")
        if saved.in_place:
            print(
                f"The originals of {saved.in_place} in-place images are left out. Back up their folders too."
            )
    if saved.missing:
        terminal.complain(
            f"{len(saved.missing)} stored files are missing or damaged, so this backup is {saved.path}, "
            f"and {file} is untouched. Run `lookalike verify`."
        )
        raise typer.Exit(INCOMPLETE)


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")],
    as_json: Json = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Bring a backup into a new collection, on SQLite or Postgres."""
    from app.cli import terminal
    from app.cli.opening import opened
    from app.services.catalogue.declaring import declare_features
    from app.services.maintenance import restore as restoring

    with opened(data, database, "restore") as (collection, runtime):
        restored = restoring.restore(collection, runtime.jobs, file)
        declare_features(collection.database, runtime.installed)
    if as_json:
        terminal.print_json(restored._asdict())
    else:
        print(f"Restored {restored.images} images.")
        for image in restored.missing[:MISSING_LISTED]:
            terminal.complain(f"The file of image {image['id']} is missing: {image['name']}")
    if restored.missing:
        terminal.complain(
            f"The backup is incomplete: {len(restored.missing)} images have no file. They can be searched, but "
            "not downloaded until they are added again. `lookalike verify` lists them all."
        )
        raise typer.Exit(INCOMPLETE)


def verify(
    repair: Annotated[
        bool, typer.Option("--repair", help="Mend what can be mended, and remove orphans.")
    ] = False,
    adopt_store: Annotated[
        bool,
        typer.Option("--adopt-store", help="The files are lost: keep new ones here from now on, and repair."),
    ] = False,
    as_json: Json = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Check files, rows and the index against each other. Changes nothing without --repair."""
    from app.cli import terminal
    from app.cli.opening import opened
    from app.services.maintenance import verify as checks

    with opened(data, database) as (collection, runtime):
        if adopt_store:
            collection.files.mark.adopt()
        findings = checks.verify(collection, runtime.extractor, runtime.jobs, repair=repair or adopt_store)
    left = sum(not finding.repaired for finding in findings)
    if as_json:
        terminal.print_json({"findings": [finding._asdict() for finding in findings]})
    else:
        for finding in findings:
            print(f"{finding.kind}{' (repaired)' * finding.repaired}: {terminal.printable(finding.detail)}")
        print(f"{len(findings)} found, {len(findings) - left} repaired." if findings else "All is well.")
    if left:
        raise typer.Exit(INCOMPLETE)


COMMANDS = (backfill, backup, restore, verify)
