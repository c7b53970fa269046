"""What a running service does in the background. Each duty has a thread of its own."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

from app.errors import Problem
from app.runtime import Runtime
from app.runtime.jobs import Stopping
from app.services.catalogue.switching import prepare_wanted_model
from app.services.collection import Collection
from app.services.ingest.watching import keep_folders_current
from app.services.maintenance.backfill import backfill
from app.store import gaps, jobs, revisions, sessions
from app.store.database import erase_log
from app.store.tables.columns import now

log = logging.getLogger(__name__)
HISTORY_KEPT = timedelta(days=7)
"""How long tombstones and finished jobs stay."""


class Duty(NamedTuple):
    name: str
    work: Callable[[], object]
    pause: float
    """The seconds between one run's end and the next one's start."""
    first_pause: float = 0


def tidy(collection: Collection) -> None:
    """Clear what has expired, and every last trace of deleted images."""
    with collection.changing() as change:
        sessions.clear_expired(change.db)
        revisions.clear_tombstones(change.db, now() - HISTORY_KEPT)
        jobs.clear(change.db, now() - HISTORY_KEPT)
    collection.files.sweep()
    collection.files.storage.clear_unfinished()
    collection.maintain_indexes(tidy=True)
    with collection.database.reading() as db:
        erase_log(db)


@contextmanager
def background_work(collection: Collection, runtime: Runtime, folders: Sequence[Path]) -> Iterator[None]:
    """Do every duty until the block ends. `folders` are added in place, beside those that are remembered."""
    stopping = runtime.jobs.stopping
    duties = [
        Duty("indexes", collection.maintain_indexes, pause=1),
        Duty("sweep", collection.files.sweep, pause=1),
        Duty("backfill", partial(backfill, collection, runtime.extractor, runtime.jobs), pause=1),
        Duty(
            "folders",
            partial(keep_folders_current, collection, runtime.extractor, runtime.jobs, folders),
            pause=1,
        ),
        Duty("duplicates", collection.indexes.duplicates.maintain, pause=1),
        Duty("unread", collection.indexes.duplicates.retry, pause=600, first_pause=600),
        Duty(
            "model", partial(prepare_wanted_model, collection.database, runtime.installed, stopping), pause=1
        ),
        Duty("tidy", partial(tidy, collection), pause=600, first_pause=60),
    ]
    try:
        collection.files.mark.claim()
    except Problem as problem:
        log.warning("Uploads may be refused. %s", problem)
    with suppress(Problem), collection.database.writing() as db:
        gaps.retry_now(db)
    threads = [threading.Thread(target=_repeat, args=(duty, stopping), name=duty.name) for duty in duties]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join()


def _repeat(duty: Duty, stopping: threading.Event) -> None:
    """A duty that fails is simply done again later, so each must be safe to repeat."""
    pause = duty.first_pause
    while not stopping.wait(pause):
        try:
            duty.work()
            pause = duty.pause
        except Stopping:
            return
        except Problem as problem:
            log.warning("%s", problem)
            pause = max(duty.pause, 5)
        except Exception:
            log.exception("Background work failed, and will be tried again.")
            pause = max(duty.pause, 30)
