"""Writing an image, with all that was extracted from its picture. Every way in ends here."""

import hashlib

from app.services.collection import Change
from app.store import file_uses, gaps, images, thumbnails, values
from app.store.images import FACTS, Image
from app.store.tables.columns import now
from features.extract import Description


def new_image(data: bytes, description: Description, name: str) -> Image:
    """A copied image with no id and no labels yet."""
    blank = Image(
        id=0,
        key=None,
        name=name,
        sha256=hashlib.sha256(data).hexdigest(),
        media_type="",
        width=0,
        height=0,
        tags=[],
        metadata={},
        in_place=False,
        created_at=now(),
    )
    return _described(blank, description)


def insert(change: Change, image: Image, description: Description) -> Image:
    """Add the image under a new id."""
    image = images.add(change.db, image, change.revision)
    _store_description(change, image.id, description)
    return image


def replace_picture(change: Change, old: Image, new: Image, description: Description) -> Image:
    """Save `new`, which is `old` with other bytes. Supplied values described the former picture, and go."""
    values.clear(change.db, old.id)
    if not old.in_place:
        file_uses.discard(change.db, old.sha256)
    return read_again(change, new, description)


def read_again(change: Change, image: Image, description: Description) -> Image:
    """Replace all that was extracted from an image's file. Values that this process cannot compute stay."""
    image = _described(image, description)
    images.save(change.db, [image], change.revision)
    images.stamp(change.db, [image.id], change.revision, for_indexes=True)
    computed = {feature.name for feature in change.catalogue.computed}
    values.clear(change.db, image.id, keeping=change.catalogue.entries.keys() - computed)
    gaps.close(change.db, image.id, change.catalogue.entries)
    _store_description(change, image.id, description)
    return image


def current_values(change: Change, description: Description) -> values.Values:
    """Those of the values that the catalogue still wants. It may have changed since they were extracted."""
    entries = change.catalogue.entries
    return {
        name: value
        for name, value in description.values.items()
        if name in entries and entries[name].version == value.version
    }


def _described(image: Image, description: Description) -> Image:
    facts = description.values.get(FACTS)
    return image._replace(
        media_type=description.media_type,
        width=description.width,
        height=description.height,
        encoded_facts=facts.data if facts else None,
    )


def _store_description(change: Change, image_id: int, description: Description) -> None:
    """Whatever the description lacks becomes a gap, for the backfill of any process that has the feature."""
    extracted = current_values(change, description)
    lacking = change.catalogue.entries.keys() - extracted.keys() - {*change.catalogue.supplied_names()}
    values.put(change.db, image_id, extracted)
    thumbnails.put(change.db, image_id, description.thumbnail)
    gaps.open_for_image(change.db, image_id, {name: description.failures.get(name) for name in lacking})
