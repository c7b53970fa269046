"""`lookalike evaluate`. What is slow to import waits until the command runs, so that `--help` is instant."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

UNUSED = "Accepted like every command's. No collection is read or changed."


def evaluate(
    folder: Annotated[Path, Argument(exists=True, file_okay=False, help="One subfolder for each class.")],
    features: Annotated[str | None, Option(help="Mix only these features: gabor,structure.")] = None,
    weights: Annotated[str | None, Option(help="Mix these, in this proportion: gabor:2,structure:1.")] = None,
    semantic: Annotated[bool | None, Option(help="Add the semantic feature.")] = None,
    model: Annotated[str | None, Option(help="The semantic feature's model.")] = None,
    queries: Annotated[int, Option(min=1, help="Use at most this many images as queries.")] = 1000,
    json: Annotated[bool, Option("--json", help="Print JSON in place of tables.")] = False,
    report: Annotated[
        Path | None, Option(dir_okay=False, help="Also write an HTML page with charts.")
    ] = None,
    data: Annotated[Path | None, Option(help=UNUSED)] = None,
    database: Annotated[str | None, Option(help=UNUSED)] = None,
) -> None:
    """Measure retrieval, feedback and classification on a folder of class subfolders."""
    from app.cli.evaluation import run_evaluation
    from app.services.options import Options
    from app.settings import Settings

    flags = {"semantic": semantic, "model": model}
    settings = Settings(**{name: value for name, value in flags.items() if value is not None})
    options = Options.model_validate({"features": features, "weights": weights})
    run_evaluation(folder, settings, options, queries, as_json=json, report_file=report)
