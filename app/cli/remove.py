"""`lookalike remove`."""

from typing import Annotated

import typer

from app.cli.common import Data, Database, Json
from app.cli.querying import ContainsFilter, TagFilter, WhereFilter, filters_from


def remove(
    ids: Annotated[
        list[int] | None, typer.Argument(metavar="[ID]...", min=1, max=2**53, help="The images' ids.")
    ] = None,
    key: Annotated[list[str] | None, typer.Option(help="The image with this key. May be repeated.")] = None,
    tag: TagFilter = None,
    where: WhereFilter = None,
    contains: ContainsFilter = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would be removed.")] = False,
    as_json: Json = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Remove images by ids, keys or filters, all or none. An in-place original is never touched."""
    from app.cli import terminal
    from app.cli.opening import opened
    from app.services.images import removing
    from app.services.maintenance.finishing import finish

    addresses: list[int | str] = [*(ids or ()), *(key or ())]
    filters = filters_from(tag, where, contains)
    if not (addresses or filters.narrow_anything()):
        raise typer.BadParameter("Name the images to remove, by ids, --key, --tag, --where or --contains.")
    with opened(data, database) as (collection, runtime):
        with collection.view() as view:
            chosen = removing.chosen(view, addresses, filters)
        if chosen and not dry_run:
            removing.remove(collection, [image.id for image in chosen])
            finish(collection, runtime.extractor, runtime.jobs, changed=True, tidy=True)

    if as_json:
        terminal.print_json(
            {"removed": len(chosen), "ids": [image.id for image in chosen], "dry_run": dry_run}
        )
    elif dry_run:
        for image in chosen:
            print(f"{image.id}\t{terminal.printable(image.name)}")
        print(f"{len(chosen)} would be removed. This was a dry run, and nothing was changed.")
    else:
        print(f"{len(chosen)} removed.")


COMMANDS = (remove,)
