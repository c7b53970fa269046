"""Turning one file into an image. Two scans may do so at once, and still make only one."""

import hashlib
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from app import limits
from app.errors import TooLarge
from app.runtime.extraction import Extractor
from app.services.collection import Change, Collection
from app.services.images import storing
from app.services.images.details import labelled
from app.services.ingest.one_image import as_copy
from app.services.ingest.scan.naming import tell_apart
from app.services.ingest.scan.plan import Reading
from app.services.ingest.scan.reading import read
from app.services.ingest.scan.scope import Options, Scope
from app.services.ingest.walking import Found, look_at
from app.store import gaps, images, sources
from app.store.images import Image
from app.store.sources import Source
from features.extract import Description

Outcome = Literal["added", "known", "updated", "removed"]


@dataclass(frozen=True)
class Intake:
    collection: Collection
    extractor: Extractor
    scope: Scope
    options: Options

    def take(self, reading: Reading) -> Outcome:
        """Raises what `read` and decoding do."""
        found = reading.paths[0]
        data = read(found, whole=not (self.options.dry_run and self.options.in_place))
        if len(self.scope.name_of(found.path)) > limits.NAME_LENGTH:
            raise TooLarge("Its path is too long for a name. Add a folder nearer to it.")
        sha256 = hashlib.sha256(data).hexdigest()
        with self.collection.database.reading() as db:
            outcome, _ = self._recognise(db, reading, sha256)
        if self.options.dry_run or outcome == "removed":
            return outcome

        description = None
        if outcome != "known":
            description = self.extractor.describe(data, self.collection.catalogue().computed)
        stored_file = nullcontext() if self.options.in_place else self.collection.files.storing(sha256, data)
        with stored_file, self.collection.changing() as change:
            outcome, image = self._recognise(change.db, reading, sha256)
            if image and outcome == "known":
                self._record(change, reading, self._known(change, image), sha256)
            elif image and description:
                self._record(change, reading, self._edited(change, image, sha256, description), sha256)
            elif outcome == "added" and description:
                self._record(change, reading, self._added(change, found, data, description), sha256)
            else:
                return "removed"
        return outcome

    def _recognise(self, db: Connection, reading: Reading, sha256: str) -> tuple[Outcome, Image | None]:
        found = reading.paths[0]
        for source in sources.at_path(db, found.path):
            was_edited = reading.replaces is not None and source.key == (found.path, reading.replaces.sha256)
            image = images.by_ids(db, [source.image_id or 0]).get(source.image_id or 0)
            if not image and (source.sha256 == sha256 or was_edited) and not self.options.restore_removed:
                return "removed", None
            if image and image.sha256 == sha256:
                return "known", image
        if reading.replaces:
            image = images.by_ids(db, [reading.replaces.image_id or 0]).get(reading.replaces.image_id or 0)
            if image and image.in_place and image.sha256 == reading.replaces.sha256:
                return "updated", image
        twin = self._twin(db, found, sha256)
        return ("known", twin) if twin else ("added", None)

    def _twin(self, db: Connection, found: Found, sha256: str) -> Image | None:
        """An image with the same bytes and name, unless its own file is still there beside this one."""
        name = self.scope.name_of(found.path)
        namesakes = [
            source.image_id for source in sources.with_bytes(db, [sha256], [name]) if source.image_id
        ]
        for twin in images.with_bytes_and_name(db, sha256, name) + images.in_order(db, namesakes):
            if twin.sha256 != sha256 or (twin.in_place and self.options.in_place):
                continue  # Among in-place images, the plan has decided.
            if not any(_is_another_file(source, found) for source in sources.of_image(db, twin.id)):
                return twin
        return None

    def _known(self, change: Change, image: Image) -> Image:
        if image.in_place and not self.options.in_place:
            image = as_copy(image)
            images.save(change.db, [image], change.revision)
        gaps.retry_now(change.db, [image.id])
        return image

    def _edited(self, change: Change, old: Image, sha256: str, description: Description) -> Image:
        sources.forget(change.db, [source.key for source in sources.of_image(change.db, old.id)])
        return storing.replace_picture(change, old, old._replace(sha256=sha256, missing=False), description)

    def _added(self, change: Change, found: Found, data: bytes, description: Description) -> Image:
        image = storing.new_image(data, description, self.scope.name_of(found.path))
        if self.options.in_place:
            image = image._replace(in_place=True, path=found.path)
        return storing.insert(change, labelled(image, list(self.options.tags), {}), description)

    def _record(self, change: Change, reading: Reading, image: Image, sha256: str) -> None:
        rows: list[Source] = []
        for found in reading.paths:
            earlier = sources.at_path(change.db, found.path)
            is_watched = self.options.in_place or any(not source.copy_id for source in earlier)
            sources.forget(change.db, [source.key for source in earlier if source.copy_id])
            name = reading.replaces.name if reading.replaces and not rows else self.scope.name_of(found.path)
            copy_id = None if is_watched else image.id
            rows.append(Source(found.path, sha256, name, image.id, copy_id, "present", found.stamp))
        sources.put(change.db, rows)
        tell_apart(change, [sha256], [rows[0].name])


def _is_another_file(source: Source, found: Found) -> bool:
    with suppress(OSError):
        other = look_at(source.path)
        return other.identity != found.identity and other.stamp.size == source.stamp.size
    return False
