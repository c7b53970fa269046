"""Removing images. An in-place original is never touched."""

from collections.abc import Sequence

from app.services.collection import Collection
from app.services.images.editing import Address, find_all
from app.store import images


def remove(collection: Collection, addresses: Sequence[Address]) -> int:
    """Remove all the images in one step, or none, and return how many they were."""
    with collection.removing() as change:
        distinct = {image.id: image for image in find_all(change.db, addresses)}
        for image in distinct.values():
            images.remove(change.db, image, change.revision)
    return len(distinct)
