"""Listing stored images, a page at a time."""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field

from app import limits
from app.errors import Invalid
from app.services.collection import View
from app.services.filters import TAKEN_AT, Filters
from app.services.inputs import ImageId, Key
from app.store import images
from app.store.images import Image
from retrieval.filters.values import Place, descending
from retrieval.metric import Ids

Cursor = int | str
"""The last image's id. By date, it holds the date too, so that it keeps its meaning if that image is removed."""
DatedCursor = Annotated[str, Field(pattern=r"^[0-9]{1,14}-[0-9]{1,16}$")]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$"), AfterValidator(str.lower)]


class Listing(Filters):
    limit: int = Field(100, ge=1, le=limits.PAGE)
    cursor: DatedCursor | ImageId | None = Field(None, description="The `next_cursor` of the page before.")
    offset: int = Field(0, ge=0, lt=2**53, description="How many images to skip, after the cursor.")
    order: Literal["oldest", "newest", "taken"] = Field(
        "oldest", description="By when an image was added, or with `taken`, the newest photo first."
    )
    key: Key | None = None
    id: list[ImageId] = Field([], max_length=limits.PAGE, description="Only these images.")
    sha256: Sha256 | None = Field(None, description="Only the images with these bytes.")


class ImagePage(NamedTuple):
    images: list[Image]
    total: int
    next_cursor: Cursor | None


def list_images(view: View, listing: Listing) -> ImagePage:
    ids = _selected(view, listing)
    page = slice(listing.offset, listing.offset + listing.limit + 1)  # One more tells whether a page follows.
    in_order = _by_date if listing.order == "taken" else _by_id
    cursors = in_order(view, ids, listing, page)
    shown = list(cursors)[: listing.limit]
    next_cursor = cursors[shown[-1]] if len(cursors) > len(shown) else None
    return ImagePage(images.in_order(view.db, shown), len(ids), next_cursor)


def _selected(view: View, listing: Listing) -> Ids:
    named = []
    if listing.id:
        named.append(set(listing.id))
    if listing.key:
        named.append({image.id for image in images.by_keys(view.db, [listing.key]).values()})
    if listing.sha256:
        named.append(set(images.ids_with_bytes(view.db, listing.sha256)))
    if not named:
        return np.flatnonzero(view.allowed(listing)) if listing.narrow_anything() else view.index.ids
    allowed = view.allowed(listing)
    ids = sorted(set.intersection(*named))
    return np.array([image_id for image_id in ids if image_id < len(allowed) and allowed[image_id]], np.int64)


def _by_id(view: View, ids: Ids, listing: Listing, page: slice) -> dict[int, Cursor]:
    """The page's ids in order, each with the cursor that leads past it."""
    if isinstance(listing.cursor, str):
        raise _cursor_of_another_order()
    if listing.order == "oldest":
        rest = ids[np.searchsorted(ids, listing.cursor or 0, "right") :]
    else:
        rest = ids[: np.searchsorted(ids, listing.cursor) if listing.cursor else None][::-1]
    return {image_id: image_id for image_id in rest[page].tolist()}


def _by_date(view: View, ids: Ids, listing: Listing, page: slice) -> dict[int, Cursor]:
    fields = view.fields
    field = fields.find(TAKEN_AT)
    if isinstance(listing.cursor, int):
        raise _cursor_of_another_order()
    after = Place(*map(int, listing.cursor.split("-"))) if listing.cursor else None
    among = np.zeros_like(view.index.present)
    among[ids] = True
    return {
        place.id: f"{place.key}-{place.id}" for place in descending(fields.index, field, among, after, page)
    }


def _cursor_of_another_order() -> Invalid:
    return Invalid("The cursor belongs to another `order`. Give the `next_cursor` of the page before.")
