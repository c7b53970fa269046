"""Extraction on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from app.errors import Unavailable
from app.services.collection import Collection
from app.services.extraction import Extractor


@contextmanager
def extracting_on(scheduler: str, collection: Collection) -> Iterator[None]:
    """Files travel to the workers as bytes, so they need Lookalike but no access to the collection."""
    try:
        from distributed import Client
    except ImportError:
        raise Unavailable("A scheduler needs the cluster extra. Run: pip install '.[cluster]'") from None
    try:
        client = Client(scheduler, timeout=15)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise Unavailable(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
    with client:
        client.wait_for_workers(1)
        threads = sum(client.nthreads().values())  # type: ignore[no-untyped-call]
        executor = client.get_executor(pure=False)  # type: ignore[no-untyped-call]
        local = collection.extractor
        collection.extractor = Extractor(
            executor, threads, threads * collection.settings.memory_budget_mb << 20
        )
        try:
            yield
        finally:
            collection.extractor = local
