"""`lookalike vectors`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from app.cli.common import INCOMPLETE, Data, Database, Json, given


def vectors(
    name: Annotated[str, Argument(help="The feature's name.")],
    file: Annotated[
        Path,
        Argument(exists=True, dir_okay=False, help="An .npz with `values`, and `ids`, `keys` or `names`."),
    ],
    distance: Annotated[
        str | None, Option(metavar="cosine|euclidean", help="By default, as declared before, or else cosine.")
    ] = None,
    weight: Annotated[
        float | None, Option(help="Its share of the default ranking. By default, as before, or else 0.")
    ] = None,
    as_json: Json = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Declare a feature of your own, and load its vectors from a NumPy file."""
    from app.cli import terminal
    from app.cli.opening import opened
    from app.services.ingest.vector_files import load_vectors, read_vector_file

    with opened(data, database) as (collection, runtime):
        options = given(distance=distance, weight=weight)
        done = load_vectors(collection, runtime.jobs, name, read_vector_file(file), **options)
    loaded, skipped = done.counts["loaded"], done.counts["skipped"]
    if as_json:
        terminal.print_json({"name": name, "loaded": loaded, "skipped": skipped, "failures": done.failures})
    else:
        for failure in done.failures:
            terminal.complain(f"{failure['name']}: {failure['reason']}")
        print(f"Loaded {loaded} vectors into {name}, and skipped {skipped}.")
    if skipped:
        raise Exit(INCOMPLETE)


COMMANDS = (vectors,)
