"""Carrying out the part of a plan that needs no decoding. Each image's part is whole, so a kill does no harm."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from app.errors import TooLarge
from app.services.collection import Change, Collection
from app.services.images.merging import merge_into
from app.services.ingest.scan.naming import fitted, tell_apart
from app.services.ingest.scan.plan import Placement, Plan
from app.store import gaps, images, sources
from app.store.database import batches
from app.store.images import Image

BATCH = 250


def apply(collection: Collection, plan: Plan, on_batch: Callable[[], object]) -> None:
    if plan.restored:
        with collection.changing() as change:
            sources.forget(change.db, plan.restored)
    for batch in batches([placement for placement in plan.placements if placement.is_change], BATCH):
        on_batch()
        try:
            _place(collection, batch)
        except TooLarge:
            # Images whose labels would not fit into one stay apart, and must not hold up the others.
            for placement in batch:
                with suppress(TooLarge):
                    _place(collection, [placement])


def _place(collection: Collection, placements: Sequence[Placement]) -> None:
    with collection.changing() as change:
        current = images.by_ids(change.db, [image.id for each in placements for image in each.images])
        placed, rows, dropped = [], [], []
        for placement in placements:
            # Requests go on during a scan. An image may have been removed or replaced since it was planned.
            remaining = [current[image.id] for image in placement.images if image.id in current]
            originals = [image for image in remaining if image.in_place]
            if any(image.sha256 != placement.sources[0].sha256 for image in originals):
                continue
            if originals:
                placed.append(_placed(change, placement, originals))
            image_id = (originals or remaining)[0].id if remaining else None
            rows += [source._replace(image_id=image_id) for source in placement.sources]
            dropped += placement.dropped

        changed = [image for image in placed if image != current[image.id]]
        images.save(change.db, changed, change.revision)
        sources.forget(change.db, dropped)
        sources.put(change.db, rows)
        gaps.retry_now(change.db, [image.id for image in placed if not image.missing])
        tell_apart(change, {each.sources[0].sha256 for each in placements if _renames(each)})


def _renames(placement: Placement) -> bool:
    return placement.outcome == "moved" or len(placement.images) > 1


def _placed(change: Change, placement: Placement, originals: Sequence[Image]) -> Image:
    image = merge_into(change, originals[0], originals[1:]) if originals[1:] else originals[0]
    if placement.outcome == "missing":
        return image._replace(missing=True)
    original = placement.sources[0]
    name = image.name if original.path == image.path else fitted(original.name)
    return image._replace(path=original.path, name=name, missing=False)
