"""Adding one picture: extract, store the file, and commit it as a new image or as one that is known."""

from contextlib import nullcontext
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from app.runtime.extraction import Extractor
from app.services.collection import Change, Collection
from app.services.images import storing
from app.services.images.details import Details
from app.store import images, sources
from app.store.images import Image
from app.store.sources import Source
from features.extract import Description

Outcome = Literal["added", "known", "updated", "moved"]


class Arrival(NamedTuple):
    image: Image
    outcome: Outcome


class Earlier(NamedTuple):
    image: Image
    recognised_by: Literal["key", "path", "move", "bytes and name"]


def add(
    collection: Collection,
    extractor: Extractor,
    data: bytes,
    details: Details,
    source: Source | None = None,
    *,
    in_place: bool = False,
) -> Arrival:
    """The image is durable and searchable on return. `source` is the file that the bytes came from, if any."""
    description = extractor.describe(data, collection.catalogue().computed)
    new = storing.new_image(data, description, details.name or "untitled")._replace(key=details.key)
    if source and in_place:
        new = new._replace(in_place=True, path=source.path)
    stored_file = nullcontext() if in_place else collection.files.storing(new.sha256, data)
    with stored_file, collection.changing() as change:
        earlier = _earlier_image(change.db, new, source)
        if earlier:
            arrival = _update(change, earlier, new, description, details)
        else:
            arrival = Arrival(storing.insert(change, details.added_to(new), description), "added")
        if source:
            sources.put(change.db, source, arrival.image.id)
    if arrival.outcome == "updated":
        collection.files.sweep()
    return arrival


def _update(
    change: Change, earlier: Earlier, new: Image, description: Description, details: Details
) -> Arrival:
    old = earlier.image
    image = details.added_to(old)._replace(sha256=new.sha256)
    if details.name and earlier.recognised_by in ("key", "move"):
        image = image._replace(name=details.name)
    if old.in_place:
        image = image._replace(in_place=new.in_place, path=new.path, missing=False)
    if new.sha256 != old.sha256:
        return Arrival(storing.replace_picture(change, old, image, description), "updated")
    images.save(change.db, [image], change.revision)
    return Arrival(image, "moved" if earlier.recognised_by == "move" else "known")


def _earlier_image(db: Connection, new: Image, source: Source | None) -> Earlier | None:
    if new.key:
        with_key = images.by_keys(db, [new.key]).get(new.key)
        return Earlier(with_key, "key") if with_key else None
    if source:
        known = sources.at(db, source.path)
        if known and known.in_place:
            return Earlier(images.get(db, known.image_id), "path")
    if source and new.in_place:
        for known in sources.in_place_with(db, new.sha256, source.modified_ns):
            if known.source.is_gone():
                sources.forget(db, [known.source.path])
                return Earlier(images.get(db, known.image_id), "move")
    for twin in images.with_bytes_and_name(db, new.sha256, new.name):
        if not (twin.in_place and new.in_place):  # Two originals in two places stay two images.
            return Earlier(twin, "bytes and name")
    return None
