"""Opening a collection for one command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from app.cli.common import settings_from
from app.cli.process import libraries_are_loaded
from app.cli.terminal import progress_bars
from app.runtime import Runtime
from app.services.collection import Collection
from app.services.maintenance.starting import declare

LOCK_WAIT_SECONDS = 60
"""A command is more patient than a request, since nothing would send it again."""

Purpose = Literal["use", "restore", "add"]
"""`use` needs a collection to be there. `add` also declares this install's features, and compiles them."""


@contextmanager
def opened(
    data: Path | None, database: str | None, purpose: Purpose = "use"
) -> Iterator[tuple[Collection, Runtime]]:
    settings = settings_from(data=data, database=database)
    open_collection = Collection.existing if purpose == "use" else Collection
    with (
        progress_bars() as watch,
        Runtime(settings, [watch]) as runtime,
        open_collection(settings, runtime, LOCK_WAIT_SECONDS) as collection,
    ):
        if purpose == "add":
            from app.services.maintenance.compiling import compile_if_new

            declare(collection.database, runtime.installed, settings)
            compile_if_new(runtime.jobs)
        libraries_are_loaded()
        yield collection, runtime
