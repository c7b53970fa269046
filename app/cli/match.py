"""`lookalike match`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import INCOMPLETE, Data, Database, Json, given
from app.cli.querying import ContainsFilter, GroupByOption, RegionOption, TagFilter, WhereFilter, query_fields

if TYPE_CHECKING:
    from app.runtime import Runtime
    from app.services.collection import Collection


def match(
    image: Annotated[
        str | None,
        typer.Argument(metavar="[FILE_ID_OR_FOLDER]", help="A picture, a stored image's id, or a folder."),
    ] = None,
    key: Annotated[str | None, typer.Option(help="Match the image with this key.")] = None,
    k: Annotated[int | None, typer.Option("-k", help="How many matches of a picture. 20 by default.")] = None,
    region: RegionOption = None,
    tag: TagFilter = None,
    where: WhereFilter = None,
    contains: ContainsFilter = None,
    group_by: GroupByOption = None,
    as_json: Json = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Print the stored images that show the same picture, and how much of it. Nothing is stored."""
    from app.cli import match_output
    from app.cli.match_folder import match_folder
    from app.cli.opening import opened
    from app.services.search.matches import MatchParameters, find_matches

    is_id = image is not None and image.isdecimal()
    is_folder = image is not None and not is_id and Path(image).is_dir()
    filters = given(tag=tag, where=where, contains=contains)
    options = given(id=image if is_id else None, key=key, k=k, region=region, group_by=group_by)
    asked = MatchParameters(**filters, **options)
    subject = asked.subject(b"" if is_folder else query_fields(image).get("picture"))
    with opened(data, database) as (collection, runtime):
        _ensure_keypoints(collection, runtime)
        if is_folder:
            report = match_folder(collection, runtime, Path(str(image)), asked)
        else:
            with collection.view() as view:
                found = find_matches(view, runtime.extractor, subject, asked)
    if not is_folder:
        match_output.print_matches(found, as_json=as_json)
        return
    match_output.print_folder(report, as_json=as_json)
    if report.failures:
        raise typer.Exit(INCOMPLETE)


def _ensure_keypoints(collection: "Collection", runtime: "Runtime") -> None:
    """After an upgrade, the stored images have none yet."""
    from app.services.catalogue.declaring import declare_features
    from app.services.maintenance.backfill import backfill
    from features.keypoints import KEYPOINTS

    if not collection.catalogue().is_ready(KEYPOINTS.name):
        declare_features(collection.database, runtime.installed)
        backfill(collection, runtime.extractor, runtime.jobs)


COMMANDS = (match,)
