"""`lookalike search`, `duplicates` and `export`: the commands that read a collection."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import Data, Database, Json, given
from app.errors import NotFound


def search(
    image: Annotated[
        str | None, typer.Argument(metavar="[FILE_OR_ID]", help="A picture, or a stored image's id.")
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
    region: Annotated[
        str | None, typer.Option(metavar="X,Y,W,H", help="Crop the query, in fractions.")
    ] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only images with this tag. May be repeated.")] = None,
    where: Annotated[
        list[str] | None, typer.Option(help="A condition such as 'price<50'. May be repeated.")
    ] = None,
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
    from app.services import search as searching
    from app.services.options import Options, Query

    image_id, upload = _id_or_bytes(image)
    query = Query(**given(id=image_id, key=key, text=text, color=color))
    options = Options(
        **given(k=k, features=features, weights=weights, region=region, tag=tag, where=where),
        max_distance=max_distance,
        collapse=collapse,
    )
    with opened(data, database) as collection:
        ranking = searching.search(collection, query, options, upload)
    if as_json:
        results = [found._asdict() | {"distance": d, "parts": parts} for found, d, parts in ranking.results]
        terminal.print_json(
            {"results": results, "weights": ranking.weights, "metric_version": ranking.metric_version}
        )
    else:
        rows = [
            (
                found.id,
                f"{distance:.3f}",
                found.name,
                min(parts, key=lambda name: parts[name] / ranking.weights[name]),
            )
            for found, distance, parts in ranking.results
        ]
        terminal.print_table(("id", "distance", "name", "closest in"), rows)


def duplicates(as_json: Json = False, data: Data = None, database: Database = None) -> None:
    """Print groups of near-identical images."""
    from app.cli import terminal
    from app.cli.opening import opened
    from app.services import library

    with opened(data, database) as collection:
        groups = library.duplicate_images(collection)
    if as_json:
        listed = [{"size": len(g), "ids": [i.id for i in g], "names": [i.name for i in g]} for g in groups]
        terminal.print_json({"groups": listed})
        return
    for group in groups:
        for image in group:
            print(f"{image.id:>8}  {f'{image.width}×{image.height}':>11}  {terminal.printable(image.name)}")
        print()
    print(f"Groups of near-duplicates: {len(groups)}.")


def export(
    file: Annotated[Path, typer.Argument(help="The .npz file to write.")],
    values: Annotated[
        bool, typer.Option("--values", help="Write raw values, and not ranking vectors.")
    ] = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Write ids, names and each feature's matrix, for NumPy."""
    from app.cli.opening import opened
    from app.services import export as exporting

    with opened(data, database) as collection:
        count = exporting.export(collection, file, raw_values=values)
    print(f"Exported {count} images.")


def _id_or_bytes(image: str | None) -> tuple[str | None, bytes | None]:
    from app.services.extraction import require_file_size

    if image is None or image.isdecimal():
        return image, None
    try:
        require_file_size(Path(image).stat().st_size)
        return None, Path(image).read_bytes()
    except OSError as error:
        raise NotFound(f"{image} cannot be read ({error.strerror}). Name an image file, or an id.") from None
