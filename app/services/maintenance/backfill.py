"""Filling the gaps in images' features from their files, while searches go on without them."""

from collections.abc import Sequence

from app.errors import Damaged, OriginalMissing, TooLarge, Unsupported
from app.runtime.extraction import Extractor
from app.runtime.jobs import Jobs, in_parallel
from app.services.collection import Change, Collection
from app.services.images import storing
from app.services.recorded_jobs import recorded
from app.store import catalogue, gaps, images, thumbnails, values
from app.store.images import Image
from features.descriptor import Feature
from features.extract import Description

Failure = tuple[str, str]
"""An image's name, and the reason."""


def backfill(collection: Collection, extractor: Extractor, jobs: Jobs) -> None:
    """Do what is due, for the features that this process has. A kill loses only the images in flight."""
    current = collection.catalogue()
    names = [feature.name for feature in current.computed]
    filling = [feature for feature in current.computed if not current.is_ready(feature.name)]
    with collection.database.reading() as db:
        if not filling and not gaps.any_due(db, names):
            return
    with collection.database.try_lock("backfill") as held:
        if not held:
            return
        with collection.database.reading() as db:
            ids = gaps.due_images(db, names)

        def fill(image_id: int) -> Failure | None:
            return _fill(collection, extractor, image_id, current.computed)

        subject = ", ".join(feature.name for feature in filling) or "missing values"
        with recorded(jobs, collection.database).run("backfill", subject, len(ids)) as job:
            # There is one feeder for each core, and not two, so that an upload never waits behind a long queue.
            for failure in in_parallel(fill, ids, extractor.feeders // 2):
                if failure:
                    job.fail(*failure)
                job.advance("failed" if failure else "filled")
            if filling:
                with collection.changing() as change:
                    _mark_ready(change, filling)
                collection.maintain_indexes()


def _fill(
    collection: Collection, extractor: Extractor, image_id: int, computed: Sequence[Feature]
) -> Failure | None:
    with collection.database.reading() as db:
        image = images.by_ids(db, [image_id]).get(image_id)
        open_gaps = gaps.of_images(db, [image_id])
        thumbnail = thumbnails.find(db, image_id)
    lacking = [feature for feature in computed if (image_id, feature.name) in open_gaps]
    if image is None or not lacking:
        return None

    description = None
    try:
        data = collection.files.read(image)
        description = extractor.describe(data, lacking)
        if _was_misread(image, thumbnail, description):
            description = extractor.describe(data, computed)
        failures = description.failures
    except (OriginalMissing, Unsupported, Damaged, TooLarge) as problem:
        failures = {feature.name: str(problem) for feature in lacking}

    with collection.changing() as change:
        current = images.by_ids(change.db, [image_id]).get(image_id)
        if current is None or current.sha256 != image.sha256:
            return None  # It was deleted, or given a new picture with all its values.
        if description and _was_misread(image, thumbnail, description):
            storing.read_again(change, current, description)
        else:
            _record(change, image_id, description, failures)
    return (image.name, min(failures.values())) if failures else None


def _was_misread(image: Image, thumbnail: bytes | None, description: Description) -> bool:
    """Whether the file now decodes to another picture than the one that the stored values describe."""
    stored = image.media_type, image.width, image.height, thumbnail
    return stored != (description.media_type, description.width, description.height, description.thumbnail)


def _record(change: Change, image_id: int, description: Description | None, failures: dict[str, str]) -> None:
    gaps.open_for_image(change.db, image_id, failures)
    if description:
        filled = storing.current_values(change, description)
        values.put(change.db, image_id, filled)
        gaps.close(change.db, image_id, filled)
        # An index reads a feature only once it is ready, and then reads it for all images at once.
        for_indexes = any(change.catalogue.is_ready(name) for name in filled)
        images.stamp(change.db, [image_id], change.revision, for_indexes=for_indexes)


def _mark_ready(change: Change, filled: Sequence[Feature]) -> None:
    for feature in filled:
        entry = change.catalogue.entries.get(feature.name)
        if entry and entry.version == feature.version and entry.state == "filling":
            catalogue.put(change.db, entry._replace(state="ready", revision=change.revision))
