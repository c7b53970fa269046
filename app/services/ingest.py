"""Adding an image: decode, extract, store the file, commit. Every way in goes through `add`."""

import hashlib
from contextlib import suppress
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from app.errors import Problem
from app.services.collection import Collection
from app.services.details import Details
from app.store import images, sources, values
from app.store.images import Image
from app.store.revisions import Head
from app.store.sources import Source
from app.store.tables import now
from features.extract import Description

Outcome = Literal["added", "known", "updated", "moved"]


class Arrival(NamedTuple):
    image: Image
    outcome: Outcome


def add(
    collection: Collection,
    data: bytes,
    details: Details,
    source: Source | None = None,
    *,
    in_place: bool = False,
) -> Arrival:
    """Durable and searchable on return. `source` is the file that the bytes came from, if any."""
    description = collection.extractor.describe(data, collection.features.wanted(collection.head()))
    new = Image(
        id=0,
        key=details.key,
        name=details.name or "untitled",
        sha256=hashlib.sha256(data).hexdigest(),
        media_type=description.media_type,
        width=description.width,
        height=description.height,
        tags=[],
        metadata={},
        in_place=in_place,
        created_at=now(),
    )
    if not in_place:
        collection.files.put(new.sha256, data)
    try:
        with collection.changing() as (db, head):
            if not in_place and not collection.files.exists(new.sha256):
                collection.files.put(
                    new.sha256, data
                )  # the last other image with these bytes was just deleted
            arrival = _commit(db, head, new, description, details, source)
    except Problem:
        with suppress(Problem), collection.database.writing() as db:
            images.discard_file(db, new)
        raise
    if arrival.outcome == "updated":
        collection.sweep_files()
    return arrival


def store_description(db: Connection, head: Head, image_id: int, description: Description) -> None:
    """Give an image that has none its values and its thumbnail."""
    values.add(db, image_id, description.values)
    images.add_thumbnail(db, image_id, description.thumbnail)
    if not description.values.keys() >= set(head.wanted):
        values.note_failure(db, image_id, "It arrived while the features were changing.", now())


def replace_description(db: Connection, head: Head, image_id: int, description: Description) -> None:
    values.clear(db, image_id)
    images.remove_thumbnail(db, image_id)
    store_description(db, head, image_id, description)
    images.stamp_values(db, image_id, head.revision)


def _commit(
    db: Connection, head: Head, new: Image, description: Description, details: Details, source: Source | None
) -> Arrival:
    moved = None
    old = _same_place(db, new, source) or (moved := _moved(db, new, source)) or _twin(db, new)
    if old is None:
        arrival = Arrival(images.add(db, details.added_to(new), head.revision), "added")
        store_description(db, head, arrival.image.id, description)
    else:
        changed = old.sha256 != new.sha256
        image = new._replace(
            id=old.id,
            key=old.key,
            name=details.name if details.name and (details.key or moved) else old.name,
            tags=old.tags,
            metadata=old.metadata,
            in_place=old.in_place and new.in_place,
            created_at=old.created_at,
        )
        arrival = Arrival(details.added_to(image), "moved" if moved else "updated" if changed else "known")
        images.save(db, [arrival.image], head.revision)
        if changed:
            replace_description(db, head, old.id, description)
            images.discard_file(db, old)
    if source:
        sources.put(db, source, arrival.image.id)
    return arrival


def _same_place(db: Connection, new: Image, source: Source | None) -> Image | None:
    """The image under the same key, or whose original is this very file."""
    if new.key:
        return images.by_keys(db, [new.key]).get(new.key)
    known = source and sources.at(db, source.path)
    return images.get(db, known.image_id) if known and known.in_place else None


def _moved(db: Connection, new: Image, source: Source | None) -> Image | None:
    """The image whose original had these bytes and is no longer where it was."""
    if source and new.in_place:
        for known in sources.in_place_with(db, new.sha256, source.modified_ns):
            if known.source.is_gone():
                sources.forget(db, [known.source.path])
                return images.get(db, known.image_id)
    return None


def _twin(db: Connection, new: Image) -> Image | None:
    """The image with the same bytes and name. Two originals in two places stay two images."""
    twins = [] if new.key else images.twins(db, new.sha256, new.name)
    return next((twin for twin in twins if not (twin.in_place and new.in_place)), None)
