"""Listing stored images and their tags."""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from app import limits
from app.services.collection import View
from app.services.filters import Filters
from app.services.inputs import ImageId, Key
from app.store import images
from app.store.images import Image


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


def list_images(view: View, listing: Listing) -> ImagePage:
    ids = np.flatnonzero(view.allowed(listing)) if listing.narrow_anything() else view.index.ids
    if listing.key:
        ids = ids[np.isin(ids, [image.id for image in images.by_keys(view.db, [listing.key]).values()])]
    if listing.id:
        ids = ids[np.isin(ids, listing.id)]
    if listing.order == "oldest":
        rest = ids[np.searchsorted(ids, listing.cursor or 0, "right") :]
    else:
        rest = ids[: np.searchsorted(ids, listing.cursor) if listing.cursor else None][::-1]
    shown = rest[listing.offset : listing.offset + listing.limit].tolist()
    has_more = len(rest) > listing.offset + listing.limit
    return ImagePage(images.in_order(view.db, shown), len(ids), shown[-1] if has_more else None)


def tag_counts(view: View) -> dict[str, int]:
    """Commonest first."""
    counts = view.indexes.fields.tags.at(view.db, view.head).counts()
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
