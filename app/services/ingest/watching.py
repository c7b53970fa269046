"""Keeping served folders up to date."""

from collections.abc import Sequence
from pathlib import Path

from app.runtime.extraction import Extractor
from app.runtime.jobs import Jobs
from app.services.collection import Collection
from app.services.ingest.folders import add_paths


def keep_folders_current(
    collection: Collection, extractor: Extractor, jobs: Jobs, folders: Sequence[Path]
) -> None:
    """Runs until the process stops. Of several workers, one does the work."""
    with collection.database.try_lock("import") as held:
        if held and folders:
            add_paths(collection, extractor, jobs, folders, in_place=True)
    jobs.stopping.wait()
