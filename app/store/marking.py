"""The mark that a collection's database and its store of files both carry.

A process whose store lacks it has been given the wrong place, and whatever it stored there would be lost.
"""

import secrets

from app.errors import Problem, Unavailable
from app.store import file_uses
from app.store.database import Database
from app.store.files import Files

WRONG_STORE = (
    "The collection's files are not where this process looks for them. Give it the same --data and "
    "LOOKALIKE_FILES as the server, or put the folder back. If the files are lost, run "
    "`lookalike verify --adopt-store`, then add them again."
)


class WrongStore(Problem):
    """Callers are told what they would be of an outage, but no command waits for this to pass."""

    status, type = Unavailable.status, Unavailable.type


class Mark:
    def __init__(self, database: Database, storage: Files) -> None:
        self._database = database
        self._storage = storage

    def matches(self) -> bool:
        """Whether this is the collection's store. Before any was marked, it is if it holds the files."""
        if token := self._recorded():
            return self._storage.read_mark() == token
        with self._database.reading() as db:
            files = file_uses.some_used(db)
        return not files or any(map(self._storage.exists, files))

    def require(self) -> None:
        """Call this before storing a file. It marks the store if none has been marked."""
        if self._recorded() is None:
            with self._database.lock("mark"):
                if self._recorded() is None and self.matches():
                    self._write()
        if not self.matches():
            raise WrongStore(WRONG_STORE)

    def claim(self) -> None:
        """A server that starts takes the mark, unless the collection has files in another store."""
        if self.matches() or self.has_files():
            self.require()
        else:
            self.adopt()

    def adopt(self) -> None:
        """Make this store the collection's, whatever it holds."""
        with self._database.lock("mark"):
            self._write()

    def has_files(self) -> bool:
        """Whether any image's original is a stored file."""
        with self._database.reading() as db:
            return bool(file_uses.some_used(db))

    def _recorded(self) -> str | None:
        with self._database.reading() as db:
            return file_uses.mark(db)

    def _write(self) -> None:
        # A store keeps its token for good, so that other processes may remember it.
        token = self._storage.read_mark()
        if not token:
            token = secrets.token_hex(16)
            self._storage.write_mark(token)
        with self._database.writing() as db:
            file_uses.set_mark(db, token)
