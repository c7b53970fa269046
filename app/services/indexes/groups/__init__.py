"""Groups of copies. The database holds them, and whichever process needs them next proves what is pending."""

from sqlalchemy import Connection

from app.errors import Unavailable
from app.runtime.extraction import Extractor
from app.runtime.jobs import Jobs, Stopping
from app.services.file_store import FileStore
from app.services.indexes.groups.members import LiveMembers, Members
from app.services.indexes.groups.proving import Prover
from app.services.indexes.groups.waiting import Waiting
from app.services.indexes.snapshots import Snapshots
from app.store import copies, revisions
from app.store.database import Database
from app.store.revisions import Head
from retrieval.metric import Ids

LOCK = "duplicates"


class DuplicateGroups:
    def __init__(
        self, database: Database, files: FileStore, extractor: Extractor, jobs: Jobs, snapshots: Snapshots
    ) -> None:
        self._database = database
        self._jobs = jobs
        self._prover = Prover(database, files, extractor, jobs, snapshots)
        self._members = LiveMembers()
        self._waiting = Waiting()

    def at(self, db: Connection, head: Head) -> Members:
        """The groups with every change up to `head`. Waits for pending proofs, so `db` must not be writing."""
        if not copies.is_settled(db, head.revision):
            try:
                self._settle(db, head.revision)
            except Stopping:
                raise Unavailable(
                    "The service is stopping with images still to compare. Try again."
                ) from None
        return self._members.at(db, revisions.head(db))

    def labels(self, db: Connection, head: Head, ids: Ids) -> Ids:
        """A number for each image, which it shares with just its copies."""
        return self.at(db, head).labels(ids)

    def members(self, db: Connection, head: Head, labels: Ids, below: int) -> Ids:
        """The ids under `below` that have these labels. An image that stands alone may be left out."""
        return self.at(db, head).with_labels(labels, below)

    def maintain(self) -> None:
        """Prove what is pending, unless another caller is at it, and have the groups ready for a request."""
        with self._database.reading() as db:
            if not copies.is_settled(db, revisions.head(db).revision):
                self._prove(retry=False)
            self._members.at(db, revisions.head(db))

    def retry(self) -> None:
        """Prove what is pending, and what could not be proved because an original was absent."""
        self._prove(retry=True)

    def _settle(self, db: Connection, revision: int) -> None:
        with self._waiting.wait() as check:
            while not copies.is_settled(db, revision):
                if not self._prove(retry=False):
                    check(copies.last_stamp(db))
                    if self._jobs.stopping.wait(0.01):
                        raise Stopping

    def _prove(self, *, retry: bool) -> bool:
        with self._database.try_lock(LOCK) as held:
            if held:
                self._prover.catch_up(retry=retry)
        return held
