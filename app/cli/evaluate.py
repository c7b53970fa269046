"""`lookalike evaluate`: measure quality on labelled images."""

import random
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.common import Data, Database, Json, given, settings_from
from app.cli.process import libraries_are_loaded
from app.errors import Invalid


def evaluate(
    folder: Annotated[Path, Argument(exists=True, file_okay=False, help="One subfolder for each class.")],
    features: Annotated[str | None, Option(metavar="A,B", help="Use only these features.")] = None,
    weights: Annotated[str | None, Option(metavar="A:2,B:1", help="Use them in this proportion.")] = None,
    semantic: Annotated[
        bool | None, Option(help="Add the semantic feature, if the collection has not.")
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The semantic feature's model.")] = None,
    vectors: Annotated[
        Path | None,
        Option(
            exists=True,
            dir_okay=False,
            help="Also measure your own vectors: an .npz of `values` and `names`.",
        ),
    ] = None,
    distance: Annotated[str, Option(metavar="cosine|euclidean", help="That of --vectors.")] = "cosine",
    queries: Annotated[int, Option(min=1, help="Use at most this many images as queries.")] = 1000,
    copies: Annotated[int, Option(min=0, help="Match edited copies of this many of the pictures.")] = 10,
    only_copies: Annotated[
        bool, Option("--only-copies", help="Measure nothing else. The folder then needs no classes.")
    ] = False,
    as_json: Json = False,
    report: Annotated[Path | None, Option(dir_okay=False, help="Also write a page with charts.")] = None,
    data: Data = None,
    database: Database = None,
) -> None:
    """Measure retrieval, feedback, classification and matching on a folder of class subfolders."""
    from app.cli import evaluation_output, terminal
    from app.evaluation.copies import measure_copies
    from app.evaluation.report import write_report
    from app.evaluation.run import evaluate_folder
    from app.evaluation.supplied import read_supplied
    from app.services.images.outputs import checked_output
    from app.services.search.request import Search

    libraries_are_loaded()
    if only_copies:
        if report or not copies:
            raise Invalid(
                "--only-copies writes no report, and needs --copies above 0. Leave out one of them."
            )
        _evaluate_copies(folder, copies, as_json=as_json)
        return
    if report and not report.parent.is_dir():
        raise Invalid(f"There is no folder {report.parent} for the report. Create it, or choose another.")
    if report:
        checked_output(report)
    settings = settings_from(data=data, database=database, semantic=semantic, model=model)
    search = Search(**given(features=features, weights=weights))
    supplied = read_supplied(vectors, distance) if vectors else None
    with evaluation_output.progress() as bars:
        bench, result = evaluate_folder(folder, settings, search, queries, bars.track, supplied)
        if copies:
            result = replace(result, copies=measure_copies(bench.images.paths, copies, bars.track))
    (terminal.print_json if as_json else evaluation_output.print_tables)(result)
    if report:
        write_report(report, folder.resolve().name, bench, result)


def _evaluate_copies(folder: Path, copies: int, *, as_json: bool) -> None:
    from app.cli import evaluation_output, terminal
    from app.evaluation.copies import measure_copies
    from app.evaluation.tables import copy_tables
    from app.services.ingest.walking import files_in

    files = [found.path for found in files_in(folder)]
    random.Random(0).shuffle(files)
    with evaluation_output.progress() as bars:
        quality = measure_copies(files, copies, bars.track)
    if as_json:
        terminal.print_json({"copies": quality})
    else:
        evaluation_output.print_each(copy_tables(quality))


COMMANDS = (evaluate,)
