"""The originals of a collection's images, and the order of steps that keeps files and rows in agreement.

A file is written before the commit that uses it, and removed after the commit that frees it. Each file has a
lock, which uploads share and a removal takes alone, so the two cannot race. A removal never waits for it.
"""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from app.errors import OriginalMissing, Problem
from app.settings import Settings
from app.store import file_uses, revisions
from app.store.backend import Locked
from app.store.database import Database, batches
from app.store.files import DiskFiles, Files, Stream, stream_of
from app.store.images import Image
from app.store.marking import Mark

log = logging.getLogger(__name__)
FROZEN = "files"
"""The lock that backups, restores and checks share."""
REMOVED_TOGETHER = 32


class FileStore:
    def __init__(self, settings: Settings, uid: str, database: Database) -> None:
        self.storage = _storage(settings, uid)
        self.mark = Mark(database, self.storage)
        self._database = database
        self._abandoned: set[str] = set()
        """Files that this process stored for a commit that then failed."""
        self._sweep_is_failing = False

    def read(self, image: Image) -> bytes:
        """The bytes that were added. Raises OriginalMissing."""
        return b"".join(self.stream(image).chunks)

    def stream(self, image: Image) -> Stream:
        if image.in_place:
            return _stream_in_place(image)
        stream = self.storage.stream(image.sha256)
        if stream is None:
            raise OriginalMissing(f"The file of image {image.id} is missing from the store. Upload it again.")
        return stream

    def path_of(self, image: Image) -> Path | None:
        """Where the original lies on this machine. One in a bucket has no path."""
        if image.in_place:
            return image.original
        return self.storage.path(image.sha256) if isinstance(self.storage, DiskFiles) else None

    @contextmanager
    def storing(self, sha256: str, data: bytes) -> Iterator[None]:
        """Store a file durably, and keep it while the block commits the image that uses it."""
        self.mark.require()
        with self._database.lock(_lock_of(sha256), shared=True):
            self.storage.put(sha256, data)
            try:
                yield
            except Problem:
                self._abandoned.add(sha256)  # The database may be what failed, so it is told later.
                raise

    @contextmanager
    def storing_all(self, names: Sequence[str], files: Iterable[tuple[str, bytes]]) -> Iterator[None]:
        """As `storing`, for a collection that has no images yet."""
        self.mark.require()
        try:
            with self.frozen():
                self.storage.put_all(files)
                yield
        except Exception:
            self._abandoned.update(names)
            self.sweep()
            raise

    def frozen(self) -> AbstractContextManager[None]:
        """No file is removed while the block runs."""
        return self._database.lock(FROZEN, shared=True)

    def sweep(self) -> None:
        """Remove the files that have lost their last image. Any that cannot go now are left for a later sweep."""
        try:
            self._discard_abandoned()
            with self._database.reading() as db:
                discarded = file_uses.discarded(db)
            if discarded and self.mark.matches():
                self.remove_unused(discarded)
        except Problem as problem:
            if not self._sweep_is_failing:
                log.warning("The files of deleted images stay for now. %s", problem)
            self._sweep_is_failing = True
        else:
            self._sweep_is_failing = False

    def remove_unused(self, names: Sequence[str]) -> set[str]:
        """Remove those of the files that nothing uses, stores or backs up, and return their names."""
        removed: set[str] = set()
        for batch in batches(names, REMOVED_TOGETHER):
            with self._locking(batch) as locked:
                # No upload can commit these files now, so a backup that starts later needs no unused one.
                unused = self._unused(locked)
                if self._is_frozen():
                    break
                for name in unused:
                    self.storage.remove(name)
                removed |= unused
                self._settle(locked, unused)
        return removed

    def orphans_among(self, names: Sequence[str]) -> Iterator[str]:
        """The files that are there, that no image uses, and that no upload or sweep is about to deal with."""
        for batch in batches(names, REMOVED_TOGETHER):
            with self._locking(batch) as locked:
                unused = self._unused(locked)
                with self._database.reading() as db:
                    unused -= set(file_uses.discarded(db))
                orphans = [name for name in sorted(unused) if self.storage.exists(name)]
            yield from orphans

    @contextmanager
    def _locking(self, names: Sequence[str]) -> Iterator[list[str]]:
        """Those of the files whose locks were free, and are now held."""
        with self._database.locks() as try_lock:
            yield [name for name in names if try_lock(_lock_of(name))]

    def _unused(self, names: Sequence[str]) -> set[str]:
        with self._database.reading() as db:
            return set(names) - file_uses.used_among(db, names)

    def _is_frozen(self) -> bool:
        # The short wait is for another sweep that asks the same at this moment.
        with suppress(Locked), self._database.lock(FROZEN, wait=0.05):
            return False
        return True

    def _settle(self, locked: Sequence[str], removed: set[str]) -> None:
        if not locked:
            return
        with self._database.writing() as db:
            file_uses.settle(db, locked)
            # A file that was kept may have lost its last image in the meantime.
            for name in set(locked) - removed - file_uses.used_among(db, locked):
                file_uses.discard(db, name)

    def _discard_abandoned(self) -> None:
        if abandoned := self._abandoned.copy():
            with self._database.writing() as db:
                # A commit whose reply was lost may still be under way. This waits for it.
                revisions.advance(db)
                for name in abandoned:
                    file_uses.discard(db, name)
            self._abandoned -= abandoned


def _lock_of(name: str) -> str:
    return f"file-{name[:64]}"


def _stream_in_place(image: Image) -> Stream:
    """The file is the user's own and may have changed, so it is checked against its hash first."""
    if image.original:
        with suppress(OSError):
            if image.original.is_file():
                file = image.original.open("rb")
                stream = stream_of(file)
                if hashlib.file_digest(file, "sha256").hexdigest() == image.sha256:
                    file.seek(0)
                    return stream
    raise OriginalMissing(
        f"The original of image {image.id} is absent or has changed. Mount its drive, or add its folder again."
    )


def _storage(settings: Settings, uid: str) -> Files:
    if settings.files is None:
        return DiskFiles(settings.data.absolute() / "files", uid)
    from app.store.bucket import BucketFiles

    return BucketFiles(settings.files.rstrip("/"), uid)
