"""Filling in new features and new versions from the stored files, while queries go on without them."""

from collections.abc import Sequence
from datetime import timedelta

from app.errors import Damaged, NotFound, OriginalMissing, TooLarge, Unsupported
from app.services.collection import Collection
from app.services.progress import in_parallel
from app.store import images, revisions, values
from app.store.tables import now
from features.descriptor import Descriptor

RETRY_AFTER = timedelta(hours=1)


def backfill(collection: Collection) -> None:
    """Do what is outstanding. Each image commits by itself, so a kill loses nothing but the images in flight."""
    with collection.database.reading() as db:
        head = revisions.head(db)
        wanted = collection.features.wanted(head)
        pending = [descriptor for descriptor in wanted if descriptor.key not in head.active]
        # A process with other versions than the collection wants leaves the work to one that has them.
        if len(wanted) < len(head.wanted) or not (pending or values.failures_due(db, now())):
            return
    with collection.database.sole("backfill") as mine:
        if not mine:
            return
        with collection.database.reading() as db:
            fresh = values.unattempted(db, [descriptor.key for descriptor in pending]) if pending else []
            ids = [*fresh, *values.failures_due(db, now())]
        subject = ", ".join(descriptor.name for descriptor in pending) or "earlier failures"
        with collection.jobs.run("backfill", subject, len(ids)) as job:
            # One feeder for each core, and not two, so that an upload never waits behind a long queue.
            threads = collection.extractor.feeders // 2
            for failure in in_parallel(lambda image_id: _fill(collection, image_id, wanted), ids, threads):
                if failure:
                    job.fail(*failure)
                job.advance("failed" if failure else "filled")
            if pending:
                _activate(collection, pending)
                collection.maintain_index()


def _fill(collection: Collection, image_id: int, wanted: Sequence[Descriptor]) -> tuple[str, str] | None:
    """Returns the image's name and the reason, if it fails."""
    extracted, reason = {}, None
    try:
        with collection.database.reading() as db:
            image, has = images.get(db, image_id), values.keys_of(db, image_id)
            if lacking := [descriptor for descriptor in wanted if descriptor.key not in has]:
                extracted = collection.extractor.describe(collection.original(db, image), lacking).values
    except NotFound:
        return None
    except (OriginalMissing, Unsupported, Damaged, TooLarge) as problem:
        reason = str(problem)
    with collection.changing() as (db, head):
        current = images.by_ids(db, [image_id]).get(image_id)
        if current is None or current.sha256 != image.sha256:
            return None  # deleted, or given a new picture with all its values
        if reason:
            values.note_failure(db, image_id, reason, now() + RETRY_AFTER)
            return image.name, reason
        has = values.keys_of(db, image_id)
        values.add(db, image_id, {key: each for key, each in extracted.items() if key not in has})
        values.clear_failure(db, image_id)
        images.stamp_values(db, image_id, head.revision)
    return None


def _activate(collection: Collection, filled: Sequence[Descriptor]) -> None:
    with collection.changing() as (db, head):
        ready = {*head.active, *(descriptor.key for descriptor in filled)}
        revisions.amend(db, active=[key for key in head.wanted if key in ready])
        for descriptor in filled:
            if descriptor.key in head.wanted:
                values.clear_other_versions(db, descriptor.name, descriptor.key)
