"""Opening a collection for one command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.cli.common import settings_from
from app.cli.terminal import progress_bars
from app.services.collection import Collection


@contextmanager
def opened(data: Path | None, database: str | None, *, create: bool = False) -> Iterator[Collection]:
    settings = settings_from(data=data, database=database)
    with (
        progress_bars() as watch,
        (Collection if create else Collection.existing)(settings, [watch]) as collection,
    ):
        yield collection
