"""What a command does after changing images, since there may be no service to do it in the background."""

from app.runtime.extraction import Extractor
from app.runtime.jobs import Jobs
from app.services.collection import Collection
from app.services.maintenance.backfill import backfill


def finish(
    collection: Collection, extractor: Extractor, jobs: Jobs, *, changed: bool, tidy: bool = False
) -> None:
    """Leave the collection so that the next search starts at once. With `tidy`, no removed image stays in an index."""
    backfill(collection, extractor, jobs)
    collection.indexes.duplicates.retry()
    if changed:
        collection.maintain_indexes(tidy=tidy)
