"""`lookalike backup`, `restore` and `verify`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import INCOMPLETE, Data, Database, Json


def backup(
    file: Annotated[Path, typer.Argument(help="The zip file to write.")],
    data: Data = None,
    database: Database = None,
) -> None:
    """Save the whole collection as it is at one moment. The service may go on running."""
    from app.cli.opening import opened
    from app.cli.terminal import complain
    from app.services.maintenance import backup as backups

    with opened(data, database) as (collection, runtime):
        saved = backups.backup(collection, runtime.jobs, file)
    print(f"Saved {saved.images} images.")
    if saved.in_place:
        print(f"The originals of {saved.in_place} in-place images are left out. Back up their folders too.")
    if saved.missing:
        complain(
            f"{len(saved.missing)} stored files are missing or damaged, and left out. Run `lookalike verify`."
        )
        raise typer.Exit(INCOMPLETE)


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")],
    data: Data = None,
    database: Database = None,
) -> None:
    """Bring a backup into a new collection, on SQLite or Postgres."""
    from app.cli.opening import opened
    from app.services.catalogue.declaring import declare_features
    from app.services.maintenance import restore as restoring

    with opened(data, database, "restore") as (collection, runtime):
        count = restoring.restore(collection, runtime.jobs, file)
        declare_features(collection.database, runtime.installed)
    print(f"Restored {count} images.")


def verify(
    repair: Annotated[
        bool, typer.Option("--repair", help="Mend what can be mended, and remove orphans.")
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
        findings = checks.verify(collection, runtime.extractor, runtime.jobs, repair=repair)
    left = sum(not finding.repaired for finding in findings)
    if as_json:
        terminal.print_json({"findings": [finding._asdict() for finding in findings]})
    else:
        for finding in findings:
            print(f"{finding.kind}{' (repaired)' * finding.repaired}: {terminal.printable(finding.detail)}")
        print(f"{len(findings)} found, {len(findings) - left} repaired." if findings else "All is well.")
    if left:
        raise typer.Exit(INCOMPLETE)


COMMANDS = (backup, restore, verify)
