"""`lookalike serve`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import Data, Database, settings_from
from app.errors import NotFound


def serve(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FOLDER]...", help="Add these folders' images in place, in the background."),
    ] = None,
    host: Annotated[
        str | None, typer.Option(help="127.0.0.1 by default. Any other address needs a key.")
    ] = None,
    port: Annotated[int | None, typer.Option(help="8000 by default.")] = None,
    workers: Annotated[int | None, typer.Option(help="How many processes. 1 by default.")] = None,
    semantic: Annotated[
        bool | None, typer.Option(help="Also search by meaning and by words. The collection remembers this.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The model for --semantic.")] = None,
    model_folder: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Read the model from this folder.")
    ] = None,
    data: Data = None,
    database: Database = None,
) -> None:
    """Serve the API and the web page."""
    for folder in folders or ():
        if not folder.is_dir():
            raise NotFound(f"{folder} is not a folder. Check the path, and that its drive is mounted.")
    settings = settings_from(
        data=data,
        database=database,
        host=host,
        port=port,
        workers=workers,
        semantic=semantic,
        model=model,
        model_folder=model_folder,
    )
    from app.cli.server import run

    run(settings, folders or [])


COMMANDS = (serve,)
