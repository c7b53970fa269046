"""`lookalike export`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import Data, Database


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
    from app.services.images import export as exporting

    with opened(data, database) as (collection, _), collection.view() as view:
        count = exporting.export(view, file, raw_values=values)
    print(f"Exported {count} images.")


COMMANDS = (export,)
