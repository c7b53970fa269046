"""Carrying out the steps of a plan.

An image and the feed's entry for it are written in one transaction, so a sync may be stopped at any moment.
Both are read again under the revision lock, so that what a user did since the plan was made is kept.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from app.errors import Damaged, NotFound, TooLarge, Unsupported
from app.runtime.extraction import Extractor
from app.services.collection import Collection
from app.services.images import storing
from app.services.ingest.feeds import labels
from app.services.ingest.feeds.finding import images_with_keys
from app.services.ingest.feeds.pictures import read_picture
from app.services.ingest.feeds.planning import Step
from app.services.ingest.feeds.rows import Refusal, Row
from app.services.ingest.mending import store_again
from app.store import feeds, images
from app.store.feeds import Entry, Labels
from app.store.images import Image

Outcome = Literal["added", "changed", "unchanged"] | Refusal


@dataclass(frozen=True)
class Applier:
    collection: Collection
    extractor: Extractor
    feed_name: str
    is_table: bool
    dry_run: bool

    def take_picture(self, step: Step) -> Outcome | Step:
        """Add or replace the row's picture. If that proves to be unchanged, the step is returned for `relabel`."""
        assert step.unread
        try:
            data = read_picture(step.unread)
            step = step._replace(sha256=hashlib.sha256(data).hexdigest())
            with self.collection.database.reading() as db:
                image, entry = self._current(db, [step.row])[0]
            if image and image.sha256 == step.sha256 and not (image.in_place or self.dry_run):
                self._mend(image, data)
            # The entry's hash counts too, or touching a file would undo the user's merge or upload.
            if image and step.sha256 in (image.sha256, entry.sha256):
                return step
            if self.dry_run:
                return "changed" if image else "added"
            return self._store(step, data)
        except (NotFound, Unsupported, Damaged, TooLarge) as problem:
            return Refusal(step.row.line, step.row.key, str(problem))

    def relabel(self, steps: Sequence[Step]) -> list[Outcome]:
        """Apply rows whose pictures stay as they are, in one transaction."""
        if self.dry_run:
            with self.collection.database.reading() as db:
                return self._relabelled(db, steps)[0]
        with self.collection.changing() as change:
            outcomes, changed, entries = self._relabelled(change.db, steps)
            images.save(change.db, changed, change.revision)
            feeds.put(change.db, self.feed_name, entries)
        return outcomes

    def _relabelled(
        self, db: Connection, steps: Sequence[Step]
    ) -> tuple[list[Outcome], list[Image], list[Entry]]:
        outcomes: list[Outcome] = []
        changed, entries = [], []
        for step, (old, entry) in zip(steps, self._current(db, [step.row for step in steps]), strict=True):
            try:
                if old is None:
                    raise NotFound("Its image was removed while this ran. Sync again to add it.")
                image, entry = self._followed(step, old, entry)
            except (NotFound, TooLarge) as problem:
                outcomes.append(Refusal(step.row.line, step.row.key, str(problem)))
                continue
            entries.append(entry)
            if Labels.of(old) != Labels.of(image):
                changed.append(image)
                outcomes.append("changed")
            else:
                outcomes.append("unchanged")
        return outcomes, changed, entries

    def _mend(self, image: Image, data: bytes) -> None:
        if self.collection.files.storage.read(image.sha256) != data:
            store_again(self.collection, image.id, image.sha256, data)

    def _store(self, step: Step, data: bytes) -> Outcome:
        row, collection = step.row, self.collection
        description = self.extractor.describe(data, collection.catalogue().computed)
        new = storing.new_image(data, description, labels.name_of(row.file))._replace(key=row.key)
        with collection.files.storing(new.sha256, data), collection.changing() as change:
            [(old, entry)] = self._current(change.db, [row])
            if old:
                copied = old._replace(sha256=new.sha256, in_place=False, path=None, missing=False)
                image, entry = self._followed(step, copied, entry)
                storing.replace_picture(change, old, image, description)
            else:
                image, entry = self._followed(step, new, Entry(row.key))
                entry = entry._replace(added_id=storing.insert(change, image, description).id)
            feeds.put(change.db, self.feed_name, [entry])
        return "changed" if old else "added"

    def _followed(self, step: Step, image: Image, entry: Entry) -> tuple[Image, Entry]:
        image, entry = labels.follow(step.row, image, entry, is_table=self.is_table)
        if step.unread and step.sha256:
            _, size, modified_ns = step.unread
            entry = entry._replace(file=step.row.file, size=size, modified_ns=modified_ns, sha256=step.sha256)
        return image, entry

    def _current(self, db: Connection, rows: Sequence[Row]) -> list[tuple[Image | None, Entry]]:
        keys = [row.key for row in rows]
        found, entries = images_with_keys(db, keys), feeds.entries(db, self.feed_name, keys)
        return [(found.get(key), entries.get(key, Entry(key))) for key in keys]
