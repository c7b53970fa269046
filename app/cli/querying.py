"""What the commands that select or look for images share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.common import given
from app.errors import Invalid, NotFound

if TYPE_CHECKING:
    from app.services.filters import Filters

TagFilter = Annotated[
    list[str] | None, typer.Option("--tag", help="Only images with this tag. May be repeated.")
]
WhereFilter = Annotated[
    list[str] | None, typer.Option("--where", help="A condition such as 'price<50'. May be repeated.")
]
ContainsFilter = Annotated[
    str | None,
    typer.Option(
        "--contains", metavar="TEXT", help="Only images with this in the name, caption, keywords or tags."
    ),
]
RegionOption = Annotated[
    str | None, typer.Option("--region", metavar="X,Y,W,H", help="Crop the query, in fractions.")
]
GroupByOption = Annotated[
    str | None,
    typer.Option("--group-by", metavar="FIELD", help="Only the best image for each value of a field."),
]


def filters_from(tag: list[str] | None, where: list[str] | None, contains: str | None) -> "Filters":
    """The filters that the options `--tag`, `--where` and `--contains` state."""
    from app.services.filters import Filters

    return Filters(**given(tag=tag, where=where, contains=contains))


def query_fields(file_or_id: str | None = None, *more_ids: str) -> dict[str, Any]:
    """The `id` or the `picture` of a search. A number is an id."""
    from app.runtime.extraction import require_file_size

    if file_or_id is None:
        return {}
    if all(map(str.isdecimal, [file_or_id, *more_ids])):
        return {"id": [file_or_id, *more_ids]}
    if more_ids:
        raise Invalid("Several examples must all be ids. Name one file, or add the files first.")
    file = Path(file_or_id)
    try:
        require_file_size(file.stat().st_size)
        return {"picture": file.read_bytes()}
    except OSError as error:
        raise NotFound(f"{file} cannot be read ({error.strerror}). Name an image file, or an id.") from None
