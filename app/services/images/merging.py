"""Folding images into one, which takes over their labels and their places."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress

from pydantic import Field

from app import limits
from app.errors import Conflict, OriginalMissing
from app.services.collection import Change, Collection
from app.services.file_store import FileStore
from app.services.images.details import labelled
from app.services.images.editing import find_all
from app.services.inputs import ImageId, Strict
from app.store import classifiers, images, refused_tags, sessions, values
from app.store.images import Image


class Merge(Strict):
    keep: ImageId
    remove: list[ImageId] = Field(min_length=1, max_length=limits.PATCHES)

    def model_post_init(self, _: object) -> None:
        if self.keep in self.remove:
            raise ValueError("the image to `keep` is also in `remove`. Leave it out there")


def merge(collection: Collection, asked: Merge) -> Image:
    """Merge all the images or none, and return the one that is kept."""
    with collection.database.reading() as db:
        keeper, *others = find_all(db, [asked.keep, *dict.fromkeys(asked.remove)])
    require_mergeable(collection.files, keeper, others)
    return merge_checked(collection, keeper, others)


def require_mergeable(files: FileStore, keeper: Image, others: Sequence[Image]) -> None:
    """Raises Conflict if a merge would lose the picture or a key. It reads a file, so hold no lock."""
    _require_one_key([keeper, *others])
    with suppress(OriginalMissing):
        if hashlib.sha256(files.read(keeper)).hexdigest() == keeper.sha256:
            return
    raise Conflict(
        f"The original of image {keeper.id} is absent or has changed. Bring it back, or keep another."
    )


def merge_checked(collection: Collection, keeper: Image, others: Sequence[Image]) -> Image:
    """Merge images that have passed `require_mergeable`, unless one has since been given another picture."""
    checked = [keeper, *others]
    with collection.removing() as change:
        current = find_all(change.db, [image.id for image in checked])
        if [image.sha256 for image in current] != [image.sha256 for image in checked]:
            raise Conflict("One of the images has just been given another picture. Look at them again.")
        _require_one_key(current)
        return merge_into(change, current[0], current[1:])


def merge_into(change: Change, keeper: Image, others: Sequence[Image]) -> Image:
    """Remove the others, and save the keeper with all of theirs that it lacks. The earlier of two others wins."""
    merged = merged_labels(keeper, others)
    for other in others:
        sessions.replace_image(change.db, other.id, keeper.id)
    classifiers.replace_images(change.db, {other.id: keeper.id for other in others})
    refused_tags.inherit(change.db, keeper.id, [other.id for other in others])
    _inherit_supplied_values(change, keeper, others)
    for other in others:
        images.remove(change.db, other, change.revision)
    images.save(change.db, [merged], change.revision)
    return merged


def merged_labels(keeper: Image, others: Sequence[Image]) -> Image:
    """The keeper with the tags, metadata fields and key that it lacks. Raises TooLarge."""
    tags, metadata, key = list(keeper.tags), dict(keeper.metadata), keeper.key
    for other in others:
        tags += other.tags
        metadata |= {field: value for field, value in other.metadata.items() if field not in metadata}
        key = key or other.key
    return labelled(keeper, tags, metadata)._replace(key=key)


def _require_one_key(members: Sequence[Image]) -> None:
    keyed = [image.id for image in members if image.key]
    if len(keyed) > 1:
        raise Conflict(
            f"Images {keyed[0]} and {keyed[1]} both have keys, and one would be lost. Clear one first."
        )


def _inherit_supplied_values(change: Change, keeper: Image, others: Sequence[Image]) -> None:
    for name in change.catalogue.supplied_names():
        version = change.catalogue.entries[name].version
        ids = [keeper.id, *(other.id for other in others)]
        stored = {image_id: data for image_id, _, data in values.read(change.db, ids, {name: version})}
        if stored and keeper.id not in stored:
            first = next(image_id for image_id in ids if image_id in stored)
            values.put(change.db, keeper.id, {name: (version, stored[first])})
            images.stamp(change.db, [keeper.id], change.revision, for_indexes=True)
