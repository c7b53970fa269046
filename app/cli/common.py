"""The options that commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from app.settings import Settings

Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The collection's folder. By default, your user data folder."),
]
Database = Annotated[
    str | None,
    typer.Option(metavar="URL", help="postgresql://... By default, SQLite in the collection's folder."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Extract on this Dask cluster.")]

INCOMPLETE = 3
"""The exit code of a command that ran to its end, but met files that need attention."""


def given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def settings_from(**flags: Any) -> "Settings":
    """Flags take precedence over the environment."""
    from app.settings import Settings

    return Settings(**given(**flags))
