"""`lookalike search`."""

from typing import Annotated

import typer

from app.cli.common import Data, Database, Json, given
from app.cli.querying import (
    ContainsFilter,
    GroupByOption,
    RegionOption,
    TagFilter,
    WhereFilter,
    filters_from,
    query_fields,
)


def search(
    examples: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE_OR_ID]...", help="A picture, or the ids of one or more stored images."),
    ] = None,
    key: Annotated[str | None, typer.Option(help="Search by the image with this key.")] = None,
    text: Annotated[str | None, typer.Option(metavar="WORDS", help="Search by words.")] = None,
    color: Annotated[
        str | None, typer.Option(metavar="ff0000:0.7,0000ff:0.3", help="Search by colours.")
    ] = None,
    k: Annotated[int | None, typer.Option("-k", help="How many results. 20 by default.")] = None,
    features: Annotated[str | None, typer.Option(metavar="A,B", help="Use only these features.")] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="A:2,B:1", help="Use them in this proportion.")
    ] = None,
    region: RegionOption = None,
    tag: TagFilter = None,
    where: WhereFilter = None,
    contains: ContainsFilter = None,
    group_by: GroupByOption = None,
    max_distance: Annotated[float | None, typer.Option(help="Nothing farther than this.")] = None,
    collapse: Annotated[
        bool, typer.Option("--collapse", help="One of each group of near-duplicates.")
    ] = False,
    as_json: Json = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Print the nearest images."""
    from app.cli import terminal
    from app.cli.opening import opened
    from app.services.search.pipeline import run_search
    from app.services.search.request import Search
    from app.services.search.shapes import ranking_fields
    from app.services.shapes import image_fields

    asked = Search.of(
        filters_from(tag, where, contains),
        **query_fields(*examples or ()),
        **given(key=key, text=text, color=color, region=region, group_by=group_by),
        **given(k=k, features=features, weights=weights, max_distance=max_distance, collapse=collapse),
    )
    with opened(data, database) as (collection, runtime), collection.view() as view:
        ranking = run_search(view, runtime.extractor, asked)
    if as_json:
        terminal.print_json(ranking_fields(ranking, image_fields))
        return

    def closest_feature(parts: dict[str, float]) -> str:
        return min(parts, key=lambda name: parts[name] / ranking.weights[name])

    rows = [
        (found.id, f"{distance:.3f}", found.name, closest_feature(parts))
        for found, distance, parts in ranking.results
    ]
    terminal.print_table(("id", "distance", "name", "closest in"), rows)


COMMANDS = (search,)
