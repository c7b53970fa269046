"""The `lookalike` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import sys
from typing import Annotated

import typer

from app.cli import (
    add,
    duplicates,
    evaluate,
    export,
    maintenance,
    match,
    remove,
    search,
    serve,
    sync,
    vectors,
)
from app.cli.process import prepare_process
from app.errors import Problem, invalid_input

cli = typer.Typer(
    help="Image retrieval that learns what you mean and shows why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so passwords
    rich_markup_mode=None,
)
for module in (serve, add, sync, remove, search, match, duplicates, vectors, export, evaluate, maintenance):
    for command in module.COMMANDS:
        cli.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("lookalike"))
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    prepare_process()


def main() -> None:
    try:
        cli()
    except Exception as error:
        from pydantic import ValidationError

        from app.cli.terminal import complain

        if not isinstance(error, Problem | ValidationError):
            raise
        complain(str(error if isinstance(error, Problem) else invalid_input(error.errors())))
        sys.exit(1 if isinstance(error, Problem) else 2)
