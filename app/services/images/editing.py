"""Changing the names, keys, tags and metadata of stored images."""

from collections.abc import Sequence

from sqlalchemy import Connection

from app.errors import unknown_images
from app.services.collection import Change
from app.services.images.details import Patch
from app.store import images
from app.store.images import Image

Address = int | str
"""An image's id, or its key."""


def find_all(db: Connection, addresses: Sequence[Address]) -> list[Image]:
    """The image at each address. If any is unknown, the error names them all."""
    found: dict[Address, Image] = {}
    found.update(images.by_ids(db, [address for address in addresses if isinstance(address, int)]).items())
    found.update(images.by_keys(db, [address for address in addresses if isinstance(address, str)]).items())
    unknown = [address for address in dict.fromkeys(addresses) if address not in found]
    if unknown:
        raise unknown_images(unknown)
    return [found[address] for address in addresses]


def edit(change: Change, patches: Sequence[tuple[Address, Patch]]) -> list[Image]:
    """Apply each patch to the image at its address, and return the images in the same order."""
    addressed = find_all(change.db, [address for address, _ in patches])
    before = {image.id: image for image in addressed}
    after = dict(before)
    for image, (_, patch) in zip(addressed, patches, strict=True):
        after[image.id] = patch.applied_to(after[image.id])

    # Keys are unique at every step, so those that change are all given up before any is taken.
    giving_up_keys = [image for image in before.values() if image.key and image.key != after[image.id].key]
    images.save(change.db, [image._replace(key=None) for image in giving_up_keys], change.revision)
    images.save(change.db, after.values(), change.revision)
    return [after[image.id] for image in addressed]
