"""One collection, opened: its database, its files, and a consistent view of them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy import Connection

from app.errors import NotFound, unknown_image
from app.runtime import Runtime
from app.services.catalogue.catalogue import Catalogue, LiveCatalogue
from app.services.catalogue.space import Space
from app.services.file_store import FileStore
from app.services.filters import Filters
from app.services.indexes import Indexes
from app.services.indexes.fields.reading import Fields
from app.settings import Settings
from app.store import revisions
from app.store.database import Database
from app.store.disk import disk_errors
from app.store.migrating import migrate
from app.store.revisions import Head
from retrieval.metric import Ids, Mask
from retrieval.scan.joint import JointIndex


@dataclass(frozen=True)
class View:
    """The collection as one caller may see it, with every change that was acknowledged before the view began."""

    db: Connection
    head: Head
    catalogue: Catalogue
    space: Space
    """That of `index`. It lags behind the catalogue's while the index of a new feature is built."""
    index: JointIndex
    indexes: Indexes
    files: FileStore
    read_only: bool
    """Whether the caller has only the read-only key."""

    def require(self, ids: ArrayLike) -> Ids:
        """The ids as an array, if each is an image's."""
        wanted = np.asarray(ids, np.int64)
        unknown = wanted[~self.index.holds(wanted)]
        if len(unknown):
            raise unknown_image(int(unknown[0]))
        return wanted

    def allowed(self, *filters: Filters) -> Mask:
        """By id, the images that pass all the filters. The mask may be shared, so copy it to change it."""
        allowed = self.index.present
        for each in filters:
            if each.narrow_anything():
                allowed = self.fields.narrow(allowed, each)
        return allowed

    @property
    def fields(self) -> Fields:
        """Their index is opened on first use, so that a command with no filter does not pay for it."""
        return Fields(self.indexes.fields.at(self.db, self.head), self.read_only)


class Change(NamedTuple):
    """A transaction that holds the revision lock, and so excludes every other change to images."""

    db: Connection
    revision: int
    catalogue: Catalogue


class Collection:
    def __init__(self, settings: Settings, runtime: Runtime, lock_wait: float | None = None) -> None:
        """Opens what is there, migrated if need be, or else makes an empty collection."""
        with disk_errors():
            settings.data.mkdir(parents=True, exist_ok=True)
            if settings.data.stat().st_uid == os.getuid() and not any(settings.data.iterdir()):
                settings.data.chmod(0o700)
        self.folder = settings.data
        self.database = Database(settings.database_url, lock_wait)
        try:
            migrate(self.database)
            self.database.keep_reserve()
            uid = self.head().uid
            self.files = FileStore(settings, uid, self.database)
        except BaseException:
            self.database.close()
            raise
        self._catalogue = LiveCatalogue(runtime.installed)
        self.indexes = Indexes(
            settings.data / "index" / uid, self.database, self.files, self._catalogue, runtime
        )

    @classmethod
    def existing(cls, settings: Settings, runtime: Runtime, lock_wait: float | None = None) -> Self:
        if settings.database is None and not settings.sqlite_file.exists():
            raise NotFound(
                f"{settings.data} holds no collection. Check --data, or start with `lookalike add`."
            )
        return cls(settings, runtime, lock_wait)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def head(self) -> Head:
        with self.database.reading() as db:
            return revisions.head(db)

    def catalogue(self) -> Catalogue:
        with self.database.reading() as db:
            return self._catalogue.at(db, revisions.head(db))

    @contextmanager
    def view(self, *, read_only: bool = False) -> Iterator[View]:
        with self.database.reading() as db:
            head = revisions.head(db)
            catalogue = self._catalogue.at(db, head)
            space, index = self.indexes.vectors.at(db, head, catalogue)
            yield View(db, head, catalogue, space, index, self.indexes, self.files, read_only)

    @contextmanager
    def changing(self, *, long: bool = False) -> Iterator[Change]:
        """Pass `long` if the block may leave the database waiting for many seconds."""
        with self.database.writing(long=long) as db:
            head = revisions.advance(db)
            yield Change(db, head.revision, self._catalogue.at(db, head))

    @contextmanager
    def removing(self) -> Iterator[Change]:
        """A change that removes images, and their files after it. It works on a full disk too."""
        with self.database.freeing_space():
            with self.changing() as change:
                yield change
            self.files.sweep()

    def maintain_indexes(self, *, tidy: bool = False) -> None:
        """Catch up, and write the snapshots that are due. With `tidy`, no deleted image stays in one."""
        with self.database.reading() as db:
            head = revisions.head(db)
            self.indexes.maintain(db, head, self._catalogue.at(db, head), tidy=tidy)
