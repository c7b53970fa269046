"""`lookalike serve`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.add import Exclude
from app.cli.common import Data, Database, settings_from
from app.errors import NotFound

if TYPE_CHECKING:
    from app.settings import Settings


def serve(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FOLDER]...", help="Add these folders in place, and keep them up to date."),
    ] = None,
    exclude: Exclude = None,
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
    if exclude and not folders:
        raise typer.BadParameter("--exclude belongs to a folder. Name the FOLDER too.")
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
    if folders:
        _prepare_folders(settings, folders, exclude or [])
    from app.cli.server import run

    run(settings, folders or [])


def _prepare_folders(settings: "Settings", named: list[Path], exclude: list[str]) -> None:
    """Store the exclusions. A folder may be absent only if it is remembered, as its drive may be mounted later."""
    from app.cli.terminal import complain
    from app.runtime import Runtime
    from app.services.collection import Collection
    from app.services.ingest.folders import is_remembered, remember, root_of
    from app.services.ingest.skipping import compile_patterns

    compile_patterns(exclude)
    for folder in named:
        if not folder.is_dir():
            is_known = False
            with (
                suppress(NotFound),
                Runtime(settings) as runtime,
                Collection.existing(settings, runtime) as old,
            ):
                is_known = is_remembered(old.database, folder)
            if not is_known:
                raise NotFound(f"{folder} is not a folder. Check the path, and that its drive is mounted.")
            complain(f"{folder} is absent. It will be scanned once its drive is mounted.")
    if exclude:
        with Runtime(settings) as runtime, Collection(settings, runtime) as collection:
            remember(collection, [root_of(folder) for folder in named], exclude, in_place=True)


COMMANDS = (serve,)
