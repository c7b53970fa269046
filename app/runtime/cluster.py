"""Extraction on a Dask cluster."""

import copyreg
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from app.errors import Damaged, Problem, Unavailable
from app.runtime.extraction import Extractor
from app.settings import Settings
from features.descriptor import FeatureUnavailable
from features.registry import BUILT_IN
from features.semantic import Embedder

Result = TypeVar("Result")
CONNECT_SECONDS = 15
WORKER_WAIT_SECONDS = 20
FEATURE_KEYS = " ".join(feature.key for feature in BUILT_IN)
OTHER_VERSION = (
    "A worker has another version of Lookalike, or none. Install this one on each, and restart them."
)


class ClusterLost(Problem):
    """Unlike an outage of the database, this has been waited for already, and ends the command."""

    status, type = Unavailable.status, Unavailable.type


@contextmanager
def cluster_extractor(scheduler: str, budget_per_thread: int) -> Iterator[Extractor]:
    """Files travel to the workers as bytes, so they need Lookalike but no access to the collection."""
    try:
        from distributed import Client
    except ImportError:
        raise Unavailable("A scheduler needs the cluster extra. Run: pip install '.[cluster]'") from None
    for name in ("distributed.client", "distributed.batched"):  # Each logs a traceback for a lost connection.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise Unavailable(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
    with client:
        workers = ClusterWorkers(client, scheduler)
        yield Extractor(workers, workers.count * budget_per_thread)


class ClusterWorkers:
    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        self._trouble: ClusterLost | None = None
        """Once it is known, no other task waits to find it out again."""
        self.count = self._threads()
        self._require_same_version()

    def close(self) -> None:
        self._client.close()

    def _threads(self) -> int:
        """How many the workers have between them. They are given a while to start, or to start again."""
        deadline = time.monotonic() + WORKER_WAIT_SECONDS
        with self._dask_errors():
            while not (threads := sum(self._client.nthreads().values())):
                if time.monotonic() > deadline:
                    self._trouble = ClusterLost(
                        f"The scheduler has no workers. Start one with `dask worker {self._address}`, "
                        "then run this again."
                    )
                    raise self._trouble
                time.sleep(0.2)
        return int(threads)

    def _require_same_version(self) -> None:
        """It is asked beforehand, since a worker that cannot load a task's code dies of it."""
        with self._dask_errors():
            answers = self._client.run(_with_same_features, FEATURE_KEYS, bool, on_error="return")
        for answer in answers.values():
            # A worker that has merely gone away gives an OSError.
            if isinstance(answer, Exception) and not isinstance(answer, OSError):
                raise Unavailable(OTHER_VERSION) from answer

    def perform(self, work: Callable[[], Result]) -> Result:
        with self._dask_errors():
            task = self._client.submit(_with_same_features, FEATURE_KEYS, work, pure=False)
            while True:
                with suppress(TimeoutError):
                    return task.result(timeout=2)  # type: ignore[no-any-return]
                self._threads()

    @contextmanager
    def _dask_errors(self) -> Iterator[None]:
        from distributed import KilledWorker

        if self._trouble:
            raise self._trouble
        try:
            yield
        except ClusterLost:
            raise
        except KilledWorker as error:
            raise Damaged("Each worker that read this image died. Check the workers' memory.") from error
        except Exception as error:
            is_lost = self._client.status != "running" or isinstance(error, CancelledError | OSError)
            if not is_lost:
                raise
            self._trouble = ClusterLost(
                f"The scheduler at {self._address} has stopped answering. What was done is kept, so start it "
                "and run this again."
            )
            raise self._trouble from error


def _with_same_features(senders_keys: str, work: Callable[[], Result]) -> Result:
    """It runs on a worker. Code of another version would give other values, under the sender's version."""
    if senders_keys != FEATURE_KEYS:
        raise FeatureUnavailable(OTHER_VERSION)
    return work()


@cache
def _workers_embedder(model: str, senders_folder: Path | None) -> Embedder:
    """What an embedder becomes on a worker, whose folders are its own. It loads once, and not for each task."""
    settings = Settings()
    shared_folder = senders_folder if senders_folder and senders_folder.is_dir() else None
    return Embedder(model, settings.cache, settings.model_folder or shared_folder)


copyreg.pickle(Embedder, lambda sent: (_workers_embedder, (sent.model.repository, sent.folder)))
