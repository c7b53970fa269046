"""Folding images into one, which takes over their labels and their places."""

from collections.abc import Sequence

from app.services.collection import Change
from app.services.images.details import labelled
from app.store import classifiers, images, sessions, values
from app.store.images import Image


def merge_into(change: Change, keeper: Image, others: Sequence[Image]) -> Image:
    """Remove the others, and save the keeper with all of theirs that it lacks. The earlier of two others wins."""
    tags, metadata, key = list(keeper.tags), dict(keeper.metadata), keeper.key
    for other in others:
        tags += other.tags
        metadata |= {field: value for field, value in other.metadata.items() if field not in metadata}
        key = key or other.key
        sessions.replace_image(change.db, other.id, keeper.id)
    classifiers.replace_images(change.db, {other.id: keeper.id for other in others})
    _inherit_supplied_values(change, keeper, others)
    for other in others:
        images.remove(change.db, other, change.revision)
    merged = labelled(keeper, tags, metadata)._replace(key=key)
    images.save(change.db, [merged], change.revision)
    return merged


def _inherit_supplied_values(change: Change, keeper: Image, others: Sequence[Image]) -> None:
    for name in change.catalogue.supplied_names():
        version = change.catalogue.entries[name].version
        ids = [keeper.id, *(other.id for other in others)]
        stored = {image_id: data for image_id, _, data in values.read(change.db, ids, {name: version})}
        if stored and keeper.id not in stored:
            first = next(image_id for image_id in ids if image_id in stored)
            values.put(change.db, keeper.id, {name: (version, stored[first])})
            images.stamp(change.db, [keeper.id], change.revision, for_indexes=True)
