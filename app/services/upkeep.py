"""What a running service does in the background."""

import io
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import numpy as np
from PIL import Image

from app.errors import Problem
from app.services.backfill import backfill
from app.services.collection import Collection
from app.services.folders import add_paths
from app.services.progress import Stopping
from app.store import jobs, revisions, sessions, values
from app.store.database import erase_log
from app.store.tables import now
from retrieval.scan.index import compile_scan

log = logging.getLogger(__name__)
KEEP = timedelta(days=7)
"""For tombstones and finished jobs."""


def warm_up(collection: Collection) -> None:
    """Load the index, the model and the compiled code, so that the first request is as quick as any."""
    noise = io.BytesIO()  # as wide as a camera's photo, which is decoded in its own way
    Image.fromarray(np.random.default_rng(0).integers(256, size=(256, 3072, 3), dtype=np.uint8)).save(
        noise, "JPEG"
    )
    collection.extractor.describe(noise.getvalue(), collection.features.wanted(collection.head()))
    compile_scan()
    collection.maintain_index()


def tidy(collection: Collection) -> None:
    """Clear what has expired, and every last trace of deleted images."""
    with collection.changing() as (db, _):
        sessions.clear_expired(db)
        revisions.clear_tombstones(db, now() - KEEP)
        jobs.clear(db, now() - KEEP)
    collection.sweep_files()
    collection.files.clear_unfinished()
    collection.maintain_index(tidy=True)
    with collection.database.reading() as db:
        erase_log(db)


@contextmanager
def upkeep(collection: Collection, folder: Path | None) -> Iterator[None]:
    stopping = collection.jobs.stopping

    def attempt(work: Callable[[], object]) -> None:
        try:
            with suppress(Stopping):
                work()
        except Problem as problem:
            log.warning("%s", problem)
            stopping.wait(5)
        except Exception:
            log.exception("Background work failed, and will be tried again.")
            stopping.wait(30)

    def every(seconds: float, work: Callable[[], object], first_after: float = 0) -> None:
        stopping.wait(first_after)
        while not stopping.is_set():
            attempt(work)
            stopping.wait(seconds)

    def follow() -> None:
        collection.maintain_index()
        collection.sweep_files()

    def retry_failures() -> None:
        with collection.database.writing() as db:
            values.retry_failures(db, now())

    def add_folder() -> None:
        with collection.database.sole("import") as mine:  # one of the workers
            if mine and folder:
                add_paths(collection, [folder], in_place=True)

    attempt(retry_failures)
    threads = [
        threading.Thread(target=every, args=(1, follow), name="follow"),
        threading.Thread(target=every, args=(1, lambda: backfill(collection)), name="backfill"),
        threading.Thread(target=every, args=(600, lambda: tidy(collection), 60), name="tidy"),
        threading.Thread(target=attempt, args=(add_folder,), name="import"),
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join()
