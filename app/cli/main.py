"""The `lookalike` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli import add, care, evaluate, search, serve
from app.errors import Problem, invalid_input

cli = typer.Typer(
    help="Image retrieval that learns what you mean and shows why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so passwords
    rich_markup_mode=None,
)
for command in (
    serve.serve,
    add.add,
    search.search,
    search.duplicates,
    search.export,
    evaluate.evaluate,
    care.backup,
    care.restore,
    care.verify,
):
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
    _prepare_process()


def _prepare_process() -> None:
    """Settings that libraries read when they are imported."""
    os.umask(0o077)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # work is shared out by image and by request
    if not os.access(Path(__file__).parent, os.W_OK):
        from app.settings import Settings

        os.environ.setdefault("NUMBA_CACHE_DIR", str(Settings().cache / "numba"))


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
