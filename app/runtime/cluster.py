"""Extraction on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from app.errors import Unavailable
from app.runtime.extraction import Extractor


@contextmanager
def cluster_extractor(scheduler: str, budget_per_thread: int) -> Iterator[Extractor]:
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
        yield Extractor(executor, threads, threads * budget_per_thread)
