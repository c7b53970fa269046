"""One collection, opened: its database, its files, and all that this process holds in memory about it."""

import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy import Connection

from app.errors import NotFound, OriginalMissing, Problem, unknown_image
from app.services.catalog import Catalog
from app.services.copies import Copies
from app.services.extraction import Extractor
from app.services.feature_set import FeatureSet
from app.services.index_cache import IndexCache
from app.services.live_index import LiveIndex
from app.services.options import Filters
from app.services.progress import Jobs, Progress, Watcher
from app.services.space import Space
from app.settings import Settings
from app.store import images, jobs, revisions, sources
from app.store.database import Database
from app.store.files import DiskFiles, Files, disk_errors
from app.store.images import Image
from app.store.revisions import Head
from retrieval.metric import Ids, Mask
from retrieval.scan.index import Index


class Collection:
    def __init__(
        self, settings: Settings, watchers: Sequence[Watcher] = (), features: FeatureSet | None = None
    ) -> None:
        """Opens what is there, migrated if need be. `declare_features` prepares it for use."""
        with disk_errors():
            settings.data.mkdir(parents=True, exist_ok=True)
            if settings.data.stat().st_uid == os.getuid() and not any(settings.data.iterdir()):
                settings.data.chmod(0o700)
        self.settings = settings
        self.database = Database(settings.database_url)
        try:
            self.database.migrate()
            # Files lie under the collection's own id, so a command given the wrong database cannot harm them.
            uid = self.head().uid
            self.files = _files(settings, uid)
        except BaseException:
            self.database.close()
            raise
        self.features = features or FeatureSet(settings.cache)
        self.extractor = Extractor.local(settings.memory_budget_mb << 20)
        self.jobs = Jobs([*watchers, self._record])
        self.index = LiveIndex(
            IndexCache(settings.data / "index" / uid, self.database), self.features, self.jobs
        )
        self.catalog = Catalog()
        self.copies = Copies()
        # A delete waits for a sweep under way in this process, and so does not skip its own.
        self._sweeping = threading.Lock()

    @classmethod
    def existing(cls, settings: Settings, watchers: Sequence[Watcher] = ()) -> Self:
        if settings.database is None and not settings.sqlite_file.exists():
            raise NotFound(
                f"{settings.data} holds no collection. Check --data, or start with `lookalike add`."
            )
        return cls(settings, watchers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.extractor.close()
        self.database.close()

    def declare_features(self) -> None:
        self.features.declare(self.database, self.settings)

    def head(self) -> Head:
        with self.database.reading() as db:
            return revisions.head(db)

    @contextmanager
    def view(self) -> Iterator["View"]:
        """The collection with every change that was acknowledged before now, by any process."""
        with self.database.reading() as db:
            head = revisions.head(db)
            yield View(self, db, head, *self.index.at(db, head))

    def maintain_index(self, *, tidy: bool = False) -> None:
        with self.database.reading() as db:
            self.index.maintain(db, tidy=tidy)

    @contextmanager
    def changing(self) -> Iterator[tuple[Connection, Head]]:
        """A transaction under the next revision, which excludes every other change to images."""
        with self.database.writing() as db:
            yield db, revisions.advance(db)

    def original(self, db: Connection, image: Image) -> bytes:
        if not image.in_place:
            data = self.files.read(image.sha256)
            if data is None:
                raise OriginalMissing(
                    f"The file of image {image.id} is missing from the store. Upload it again."
                )
            return data
        for known in sources.of_image(db, image.id):
            with suppress(OSError):
                if known.source.file.stat().st_size == known.source.size:
                    data = known.source.file.read_bytes()
                    if hashlib.sha256(data).hexdigest() == image.sha256:
                        return data
        raise OriginalMissing(
            f"The original of image {image.id} is absent or has changed. Mount its drive, or add its folder again."
        )

    def sweep_files(self) -> None:
        """Remove the files that no image uses any more, unless a backup is reading them."""
        with self.database.reading() as db:
            if not images.any_discarded_files(db):
                return
        with self._sweeping, self.database.sole("files") as mine:
            if mine:
                with self.changing() as (db, _):
                    for sha256 in images.take_unused_files(db):
                        self.files.remove(sha256)

    def _record(self, progress: Progress) -> None:
        if progress.kind in ("import", "backfill"):
            with suppress(Problem), self.database.writing() as db:
                jobs.put(db, progress.id, vars(progress))


@dataclass(frozen=True)
class View:
    collection: Collection
    db: Connection
    head: Head
    space: Space
    index: Index

    def require(self, ids: ArrayLike) -> Ids:
        """The ids as an array, if each is an image's."""
        wanted = np.asarray(ids, np.int64)
        if len(unknown := wanted[~self.index.holds(wanted)]):
            raise unknown_image(int(unknown[0]))
        return wanted

    def allowed(self, *filters: Filters) -> Mask:
        """By id, the images that pass all the filters."""
        allowed = self.index.present
        for each in filters:
            allowed = self.collection.catalog.narrow(self.db, self.head, allowed, each)
        return allowed


def _files(settings: Settings, uid: str) -> Files:
    if settings.files is None:
        return DiskFiles(settings.data / "files" / uid)
    from app.store.bucket import BucketFiles

    return BucketFiles(f"{settings.files.rstrip('/')}/{uid}")
