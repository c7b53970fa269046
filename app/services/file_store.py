"""The originals of a collection's images, and the order of steps that keeps files and rows in agreement.

A file is written before the commit that uses it, and removed after the commit that frees it. Both happen under
a lock for that file, so that removing the last image with some bytes cannot race with an upload of the same.
"""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from app.errors import OriginalMissing, Problem
from app.settings import Settings
from app.store import file_uses
from app.store.database import Database
from app.store.files import DiskFiles, Files, Stream, stream_of
from app.store.images import Image


class FileStore:
    def __init__(self, settings: Settings, uid: str, database: Database) -> None:
        self.storage = _storage(settings, uid)
        self._database = database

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

    @contextmanager
    def storing(self, sha256: str, data: bytes) -> Iterator[None]:
        """Store a file durably, and keep it while the block commits the image that uses it."""
        with self._lock(sha256):
            self.storage.put(sha256, data)
            try:
                yield
            except Problem:
                with suppress(Problem), self._database.writing() as db:
                    file_uses.discard(db, sha256)
                raise

    def sweep(self) -> None:
        """Remove the files that have lost their last image, unless a backup is reading them."""
        with self._database.reading() as db:
            discarded = file_uses.discarded(db)
        for sha256 in discarded:
            with self._lock(sha256), self._database.try_lock("files") as no_backup_runs:
                if not no_backup_runs:
                    return
                self._remove_if_unused(sha256)

    def remove_orphan(self, sha256: str) -> None:
        with self._lock(sha256):
            self._remove_if_unused(sha256)

    def is_orphan(self, sha256: str) -> bool:
        """Whether a file is there that no image uses, and that no upload or sweep is about to deal with."""
        with self._lock(sha256), self._database.reading() as db:
            is_accounted_for = file_uses.is_used(db, sha256) or sha256 in file_uses.discarded(db)
            return not is_accounted_for and self.storage.exists(sha256)

    def frozen(self) -> AbstractContextManager[None]:
        """No file is swept while the block runs."""
        return self._database.lock("files")

    def _remove_if_unused(self, sha256: str) -> None:
        with self._database.writing() as db:
            if file_uses.is_used(db, sha256):
                file_uses.settle(db, sha256)
                return
        self.storage.remove(sha256)
        with self._database.writing() as db:
            file_uses.settle(db, sha256)

    def _lock(self, sha256: str) -> AbstractContextManager[None]:
        return self._database.lock(f"file-{sha256[:2]}")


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
    """Files lie under the collection's own id, so a command that is given the wrong database cannot harm them."""
    if settings.files is None:
        return DiskFiles(settings.data / "files" / uid)
    from app.store.bucket import BucketFiles

    return BucketFiles(f"{settings.files.rstrip('/')}/{uid}")
