"""Reading, listing, editing and deleting stored images."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from app import limits
from app.errors import NotFound, unknown_image
from app.services.collection import Collection
from app.services.details import ImageId, Key, Patch
from app.services.feature_set import values_of
from app.services.options import Filters
from app.store import images, revisions
from app.store.images import Image
from features.descriptor import Floats
from features.reference import to_vectors
from retrieval.metric import Ids


class Listing(Filters):
    limit: int = Field(100, ge=1, le=limits.PAGE)
    cursor: ImageId | None = Field(None, description="The `next_cursor` of the page before.")
    offset: int = Field(0, ge=0, lt=2**53, description="How many images to skip, after the cursor.")
    order: Literal["oldest", "newest"] = "oldest"
    key: Key | None = None
    id: list[ImageId] = Field([], max_length=limits.PAGE, description="Only these images.")


class ImagePage(NamedTuple):
    images: list[Image]
    total: int
    next_cursor: int | None


def page(collection: Collection, listing: Listing) -> ImagePage:
    with collection.view() as view:
        ids = np.flatnonzero(view.allowed(listing)) if listing.tag or listing.where else view.index.ids
        if listing.key:
            ids = ids[np.isin(ids, [image.id for image in images.by_keys(view.db, [listing.key]).values()])]
        if listing.id:
            ids = ids[np.isin(ids, listing.id)]
        if listing.order == "oldest":
            rest = ids[np.searchsorted(ids, listing.cursor or 0, "right") :]
        else:
            rest = ids[: np.searchsorted(ids, listing.cursor) if listing.cursor else None][::-1]
        shown = rest[listing.offset : listing.offset + listing.limit].tolist()
        more = len(rest) > listing.offset + listing.limit
        return ImagePage(images.in_order(view.db, shown), len(ids), shown[-1] if more else None)


def tag_counts(collection: Collection) -> dict[str, int]:
    """Commonest first."""
    with collection.database.reading() as db:
        counts = collection.catalog.tags.at(db, revisions.head(db)).counts()
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def duplicate_groups(collection: Collection, after: int = 0) -> list[Ids]:
    """The groups of near-duplicates whose smallest id is above `after`, in that order."""
    with collection.database.reading() as db:
        groups = collection.copies.groups(db, revisions.head(db))
    return groups[bisect_right(groups, after, key=lambda group: int(group[0])) :]


def duplicate_images(collection: Collection) -> list[list[Image]]:
    groups = [group.tolist() for group in duplicate_groups(collection)]
    with collection.database.reading() as db:
        found = images.by_ids(db, [image_id for group in groups for image_id in group])
    return [[found[image_id] for image_id in group if image_id in found] for group in groups]


def get(collection: Collection, image_id: int) -> Image:
    with collection.database.reading() as db:
        return images.get(db, image_id)


def original(collection: Collection, image_id: int) -> tuple[Image, bytes]:
    with collection.database.reading() as db:
        image = images.get(db, image_id)
        return image, collection.original(db, image)


def thumbnail(collection: Collection, image_id: int) -> bytes:
    with collection.database.reading() as db:
        return images.thumbnail(db, image_id)


def features(collection: Collection, image_id: int) -> dict[str, tuple[Floats, Floats]]:
    """The values and the vector of each feature in use that the image has."""
    with collection.view() as view:
        descriptors = view.space.descriptors.values()
        stored = values_of(view.db, images.get(view.db, image_id).id, descriptors)
    return {
        d.name: (stored[d.key], to_vectors(d, stored[d.key][None])[0]) for d in descriptors if d.key in stored
    }


def overlay(collection: Collection, image_id: int, name: str) -> bytes:
    overlays = {d.name: d.overlay for d in collection.features.wanted(collection.head()) if d.overlay}
    if name not in overlays:
        raise NotFound(f"No feature {name!r} has an overlay. Choose from {', '.join(overlays)}.")
    return collection.extractor.draw(original(collection, image_id)[1], overlays[name])


def edit(collection: Collection, patches: Sequence[tuple[int | str, Patch]]) -> list[Image]:
    """Apply each patch to the image with that id or key: all of them, or none."""
    with collection.changing() as (db, head):
        by_key = images.by_keys(db, [address for address, _ in patches if isinstance(address, str)])
        edited = images.by_ids(db, [address for address, _ in patches if isinstance(address, int)])
        edited |= {image.id: image for image in by_key.values()}
        ids: dict[int | str, int] = {image_id: image_id for image_id in edited}
        ids |= {key: image.id for key, image in by_key.items()}
        for address, patch in patches:
            if address not in ids:
                raise unknown_image(address)
            edited[ids[address]] = patch.applied_to(edited[ids[address]])
        # An image that gives up its key is saved before one that may take it.
        images.save(db, sorted(edited.values(), key=lambda image: image.key is not None), head.revision)
    return [edited[ids[address]] for address, _ in patches]


def delete(collection: Collection, ids: Sequence[int]) -> None:
    with collection.changing() as (db, head):
        for image_id in ids:
            images.remove(db, images.get(db, image_id), head.revision)
    collection.sweep_files()
