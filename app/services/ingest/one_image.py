"""Adding one uploaded picture: extract, store the file, and commit it as a new image or as one that is known."""

from typing import Literal, NamedTuple

from sqlalchemy import Connection

from app.runtime.extraction import Extractor
from app.services.collection import Change, Collection
from app.services.images import storing
from app.services.images.details import Details
from app.store import images
from app.store.images import Image
from features.extract import Description

Outcome = Literal["added", "known", "updated"]


class Arrival(NamedTuple):
    image: Image
    outcome: Outcome


def add(collection: Collection, extractor: Extractor, data: bytes, details: Details) -> Arrival:
    """The image is durable and searchable on return."""
    description = extractor.describe(data, collection.catalogue().computed)
    new = storing.new_image(data, description, details.name or "untitled")._replace(key=details.key)
    with collection.files.storing(new.sha256, data), collection.changing() as change:
        earlier = _earlier_image(change.db, new)
        if earlier:
            arrival = _update(change, earlier, new.sha256, description, details)
        else:
            arrival = Arrival(storing.insert(change, details.added_to(new), description), "added")
    if arrival.outcome == "updated":
        collection.files.sweep()
    return arrival


def _earlier_image(db: Connection, new: Image) -> Image | None:
    """An image is known by its key. An upload with no key is known by its bytes and name."""
    if new.key:
        return images.by_keys(db, [new.key]).get(new.key)
    return next(iter(images.with_bytes_and_name(db, new.sha256, new.name)), None)


def _update(change: Change, old: Image, sha256: str, description: Description, details: Details) -> Arrival:
    image = as_copy(details.added_to(old))._replace(sha256=sha256, name=details.name or old.name)
    if sha256 != old.sha256:
        return Arrival(storing.replace_picture(change, old, image, description), "updated")
    images.save(change.db, [image], change.revision)
    return Arrival(image, "known")


def as_copy(image: Image) -> Image:
    """The image once the store holds its file. It no longer relies on an original that the user may delete."""
    return image._replace(in_place=False, path=None, missing=False)
