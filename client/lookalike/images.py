"""Listing, editing and removing stored images, and fetching their pictures."""

from collections.abc import Iterator, Sequence
from typing import Unpack, cast

from lookalike.connection import Connection, Picture, read, segment, to_json
from lookalike.options import AddressedPatch, Filters, Listing, Patch
from lookalike.replies import Facet, GroupFields, Image

PAGE = 1000


class ImageRoutes(Connection):
    def images(self, **listing: Unpack[Listing]) -> Iterator[Image]:
        """Every image that passes the filters, however many pages that takes."""
        return self._pages("/images", "images", {**listing, "limit": PAGE})

    def count(self, **filters: Unpack[Filters]) -> int:
        return int(self._call("GET", "/images", {**filters, "limit": 1})["total"])

    def image(self, id: int) -> Image:
        return cast(Image, self._call("GET", f"/images/{id}"))

    def edit(self, id: int, **patch: Unpack[Patch]) -> Image:
        return cast(Image, self._call("PATCH", f"/images/{id}", body=patch))

    def edit_many(self, patches: Sequence[AddressedPatch]) -> list[Image]:
        """Apply every patch, or none."""
        return list(self._call("PATCH", "/images", body=patches)["images"])

    def delete(self, id: int) -> None:
        self._call("DELETE", f"/images/{id}")

    def delete_many(self, ids: Sequence[int] = (), keys: Sequence[str] = ()) -> int:
        """Remove all of them or none, and return how many they were."""
        return int(self._call("POST", "/images/delete", body={"ids": ids, "keys": keys})["removed"])

    def tags(self) -> dict[str, int]:
        """Each tag's number of images."""
        return dict(self._call("GET", "/tags")["tags"])

    def facets(
        self, *fields: str, limit: int | None = None, **filters: Unpack[Filters]
    ) -> dict[str, list[Facet]]:
        """The commonest values of each field."""
        return dict(self._call("GET", "/facets", {**filters, "field": fields, "limit": limit})["facets"])

    def duplicates(self, **filters: Unpack[Filters]) -> Iterator[GroupFields]:
        return self._pages("/duplicates", "groups", {**filters, "limit": PAGE})

    def merge(self, keep: int, remove: Sequence[int]) -> Image:
        """Give one image the labels of the others, and remove those. A group's `ids` may be passed whole."""
        others = [image_id for image_id in remove if image_id != keep]
        return cast(Image, self._call("POST", "/images/merge", body={"keep": keep, "remove": others}))

    def file(self, id: int) -> bytes:
        """The bytes that were added."""
        return self._send("GET", f"/images/{id}/file").content

    def preview(self, id: int) -> bytes:
        """An upright JPEG of up to 2,048 pixels."""
        return self._send("GET", f"/images/{id}/preview").content

    def preview_of(self, picture: Picture) -> bytes:
        """As `preview`, for a picture that is not stored."""
        return self._send("POST", "/preview", content=read(picture)).content

    def export(self, ids: Sequence[int]) -> bytes:
        """A ZIP file of these images' originals, with their rows in `images.csv`."""
        return self._send("POST", "/images/export", content=to_json({"ids": ids})).content

    def thumbnail(self, id: int) -> bytes:
        return self._send("GET", f"/images/{id}/thumbnail").content

    def overlay(self, id: int, feature: str) -> bytes:
        """A PNG of what one feature saw."""
        return self._send("GET", f"/images/{id}/overlay/{segment(feature)}").content
