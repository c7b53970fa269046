"""Removing images. An in-place original is never touched."""

from collections.abc import Sequence

import numpy as np

from app.services.collection import Collection, View
from app.services.filters import Filters
from app.services.images.editing import Address, find_all
from app.store import images
from app.store.images import Image


def chosen(view: View, addresses: Sequence[Address], filters: Filters) -> list[Image]:
    """The images that pass the filters, and are at one of the addresses if any are given."""
    ids = np.flatnonzero(view.allowed(filters))
    if addresses:
        ids = np.intersect1d(ids, [image.id for image in find_all(view.db, addresses)])
    return images.in_order(view.db, ids.tolist())


def remove(collection: Collection, addresses: Sequence[Address]) -> int:
    """Remove all the images in one step, or none, and return how many they were."""
    with collection.removing() as change:
        distinct = {image.id: image for image in find_all(change.db, addresses)}
        for image in distinct.values():
            images.remove(change.db, image, change.revision)
    return len(distinct)
