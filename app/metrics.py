"""What the service reports to Prometheus."""

import os
from contextlib import suppress
from pathlib import Path

from prometheus_client import REGISTRY, CollectorRegistry, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""The variable that makes workers keep their figures in files."""
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

REQUEST_SECONDS = Histogram(
    "lookalike_request_seconds", "Time to answer a request.", ["method", "route", "status"], buckets=_SECONDS
)
EXTRACTION_SECONDS = Histogram(
    "lookalike_extraction_seconds", "Time to decode an image and compute its features.", buckets=_SECONDS
)
REQUESTS_IN_FLIGHT = Gauge(
    "lookalike_requests_in_flight", "Requests being served.", multiprocess_mode="livesum"
)
EXTRACTION_QUEUE = Gauge(
    "lookalike_extraction_queue", "Images waiting for extraction, or in it.", multiprocess_mode="livesum"
)
INDEX_IMAGES = Gauge("lookalike_index_images", "Images in the index.", multiprocess_mode="livemostrecent")
INDEX_BYTES = Gauge(
    "lookalike_index_bytes", "Memory that the index keeps resident.", multiprocess_mode="livemax"
)
INDEX_LAG = Gauge(
    "lookalike_index_lag",
    "Revisions that the index was behind at its last check.",
    multiprocess_mode="livemax",
)


def exposition() -> bytes:
    """The current figures, of all workers together."""
    if SHARED_FOLDER not in os.environ:
        return generate_latest(REGISTRY)
    _forget_dead_workers()
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


def register_worker() -> None:
    """Leave this process's id where the other workers will find it, should it die."""
    if SHARED_FOLDER in os.environ:
        Path(os.environ[SHARED_FOLDER], f"{os.getpid()}.worker").touch()


def _forget_dead_workers() -> None:
    """The requests that a killed worker had in flight would otherwise be counted for ever."""
    for registration in Path(os.environ[SHARED_FOLDER]).glob("*.worker"):
        pid = int(registration.stem)
        if not _is_running(pid):
            with suppress(FileNotFoundError):  # another worker is doing the same
                mark_process_dead(pid)  # type: ignore[no-untyped-call]
                registration.unlink()


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (
        ProcessLookupError,
        PermissionError,
    ):  # the second means that another user's process has the id now
        return False
    return True
