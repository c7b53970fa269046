"""`lookalike duplicates`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.common import INCOMPLETE, Data, Database, Json
from app.cli.querying import ContainsFilter, TagFilter, WhereFilter, filters_from

if TYPE_CHECKING:
    from app.services.collection import View
    from app.services.images.spares import Outcome
    from app.services.indexes.groups.members import Group


def duplicates(
    tag: TagFilter = None,
    where: WhereFilter = None,
    contains: ContainsFilter = None,
    move_to: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Merge each group, and move its spare files here."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what --move-to would do.")] = False,
    as_json: Json = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Print groups of copies, or move the spare files away."""
    from app.cli.opening import opened
    from app.services.images.duplicates import all_groups
    from app.services.images.spares import move_spares
    from app.services.maintenance.finishing import finish

    filters = filters_from(tag, where, contains)
    with opened(data, database) as (collection, runtime):
        with collection.view() as view:
            groups = all_groups(view, filters)
            if move_to is None:
                _print_groups([_described(view, group) for group in groups], as_json)
                return
        outcomes = move_spares(collection, groups, move_to, dry_run=dry_run)
        skipped = _print_outcomes(outcomes, dry_run, as_json)
        if not dry_run:
            finish(collection, runtime.extractor, runtime.jobs, changed=skipped < len(groups), tidy=True)
    if skipped:
        raise typer.Exit(INCOMPLETE)


def _described(view: "View", group: "Group") -> dict[str, Any]:
    from app.services.images.duplicates import group_fields
    from app.services.shapes import image_fields
    from app.store import images

    members = [image_fields(image) for image in images.in_order(view.db, group.ids.tolist())]
    return {**group_fields(group), "names": [image["name"] for image in members], "images": members}


def _print_groups(groups: list[dict[str, Any]], as_json: bool) -> None:
    from rich.filesize import decimal

    from app.cli import terminal

    if as_json:
        terminal.print_json({"groups": groups, "total": len(groups)})
        return
    for group in groups:
        for image in group["images"]:
            file = image["file"]
            role = "keep" if image["id"] == group["keep"] else "spare"
            pixels = f"{image['width']}×{image['height']}"
            size = decimal(file["bytes"]) if file["bytes"] else ""
            place = terminal.printable(file["path"] or image["name"]) + (
                " (missing)" if file["missing"] else ""
            )
            print(f"{role:5} {image['id']:>8}  {pixels:>11}  {size:>9}  {place}")
        print()
    spare = decimal(sum(group["spare_bytes"] for group in groups))
    print(f"Groups of copies: {len(groups)}. Removing the spares would free {spare}.")


def _print_outcomes(outcomes: Iterable["Outcome"], dry_run: bool, as_json: bool) -> int:
    """Names each move as it is made, and returns how many groups were skipped."""
    from app.cli import terminal
    from app.services.shapes import path_as_text

    merged, moved, skipped = [], [], []
    for group, moves, reason in outcomes:
        for source, destination in (map(path_as_text, move) for move in moves):
            moved.append({"from": source, "to": destination})
            if not as_json:
                print(terminal.printable(f"{source} -> {destination}"))
        entry = {"keep": group.keep, "ids": group.ids.tolist()}
        if reason is None:
            merged.append(entry)
        else:
            skipped.append(entry | {"reason": reason})
            terminal.complain(f"Skipped the group of image {group.keep}. {reason}")
    if as_json:
        terminal.print_json({"dry_run": dry_run, "merged": merged, "moved": moved, "skipped": skipped})
    else:
        summary = f"Groups merged: {len(merged)}. Files moved: {len(moved)}. Groups skipped: {len(skipped)}."
        print(f"{summary} This was a dry run, and nothing has changed." if dry_run else summary)
    return len(skipped)


COMMANDS = (duplicates,)
