"""Computing the features that one image lacks, and storing what came of many such attempts at once."""

from collections.abc import Sequence
from typing import NamedTuple

from app.errors import Damaged, OriginalMissing, TooLarge, Unsupported
from app.runtime.extraction import Extractor
from app.services.collection import Change, Collection
from app.services.images import storing
from app.store import gaps, images, thumbnails, values
from app.store.images import FACTS, Image
from features.descriptor import Feature
from features.extract import Description


class Attempt(NamedTuple):
    image: Image
    description: Description | None
    failures: dict[str, str]
    """By the name of the feature."""
    was_misread: bool = False
    """Whether the file now decodes to another picture than the one that the stored values describe."""


def attempt(
    collection: Collection, extractor: Extractor, computed: Sequence[Feature], image_id: int
) -> Attempt | None:
    """It is None if the image is gone, or lacks none of the features by now."""
    with collection.database.reading() as db:
        image = images.by_ids(db, [image_id]).get(image_id)
        open_gaps = gaps.of_images(db, [image_id])
        thumbnail = thumbnails.find(db, image_id)
    lacking = [feature for feature in computed if (image_id, feature.name) in open_gaps]
    if image is None or not lacking:
        return None

    try:
        data = collection.files.read(image)
        description = extractor.describe(data, lacking)
        was_misread = _differs(image, thumbnail, description)
        if was_misread:
            description = extractor.describe(data, computed)
    except (OriginalMissing, Unsupported, Damaged, TooLarge) as problem:
        return Attempt(image, None, {feature.name: str(problem) for feature in lacking})
    return Attempt(image, description, description.failures, was_misread)


def store(change: Change, attempts: Sequence[Attempt]) -> None:
    current = images.by_ids(change.db, [each.image.id for each in attempts])
    filled: dict[int, values.Values] = {}
    for image, description, failures, was_misread in attempts:
        if image.id not in current or current[image.id].sha256 != image.sha256:
            continue  # It was deleted, or given a new picture with all its values.
        if description and was_misread:
            storing.read_again(change, current[image.id], description)
            continue
        gaps.open_for_image(change.db, image.id, failures)
        if description:
            filled[image.id] = storing.current_values(change, description)
    values.put_many(change.db, filled)
    gaps.close_many(change.db, filled)
    _tell_indexes(change, filled)


def _differs(image: Image, thumbnail: bytes | None, description: Description) -> bool:
    stored = image.media_type, image.width, image.height, thumbnail
    return stored != (description.media_type, description.width, description.height, description.thumbnail)


def _tell_indexes(change: Change, filled: dict[int, values.Values]) -> None:
    """An index reads a feature only once it is ready, and then reads it for all images at once.

    Facts are the exception. An image shows them as soon as it has them, so filters must find it by them.
    """
    in_use = {image_id for image_id, names in filled.items() if any(map(change.catalogue.is_ready, names))}
    with_facts = {image_id for image_id, names in filled.items() if FACTS in names}
    images.stamp(change.db, sorted(in_use), change.revision, for_indexes=True)
    images.stamp(change.db, sorted(with_facts - in_use), change.revision, for_indexes=False)
