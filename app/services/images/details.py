"""What callers say about an image: its name, key, tags and metadata."""

from typing import Any

import orjson

from app import limits
from app.errors import TooLarge
from app.services.inputs import ImageId, Key, Metadata, Name, Strict, Tags
from app.store.images import Image


class Details(Strict):
    """What comes with an upload."""

    name: Name | None = None
    key: Key | None = None
    tags: Tags = []
    metadata: Metadata = {}

    def added_to(self, image: Image) -> Image:
        metadata = _merged(image.metadata, self.metadata, null_removes=False)
        return labelled(image, [*image.tags, *self.tags], metadata)


class Patch(Strict):
    """A JSON Merge Patch: a field left out stays as it is, and null removes it."""

    name: Name = "unchanged"
    key: Key | None = None
    tags: Tags | None = None
    metadata: Metadata | None = None
    add_tags: Tags = []
    remove_tags: Tags = []

    def applied_to(self, image: Image) -> Image:
        sent = self.model_fields_set
        tags = (self.tags or []) if "tags" in sent else image.tags
        metadata = image.metadata
        if "metadata" in sent:
            metadata = {} if self.metadata is None else _merged(metadata, self.metadata, null_removes=True)
        image = image._replace(**{field: getattr(self, field) for field in sent & {"name", "key"}})
        kept_tags = [tag for tag in tags + self.add_tags if tag not in self.remove_tags]
        return labelled(image, kept_tags, metadata)


class AddressedPatch(Patch):
    """A patch that names its image by `id`, or else by `key`."""

    id: ImageId | None = None

    @property
    def address(self) -> int | str:
        return self.id or self.key or ""

    def model_post_init(self, _: object) -> None:
        if not self.address:
            raise ValueError("each patch needs the `id` or the `key` of its image")


def _merged(old: Any, patch: Any, null_removes: bool) -> Any:
    if not isinstance(patch, dict):
        return patch
    merged = dict(old) if isinstance(old, dict) else {}
    for field, value in patch.items():
        merged[field] = _merged(merged.get(field), value, null_removes)
        if value is None and null_removes:
            del merged[field]
    return merged


def labelled(image: Image, tags: list[str], metadata: dict[str, Any]) -> Image:
    """The image with these tags and this metadata, if they are within the limits."""
    image = image._replace(tags=list(dict.fromkeys(tags)), metadata=metadata)
    if len(image.tags) > limits.TAGS or len(orjson.dumps(metadata)) > limits.METADATA_BYTES:
        raise TooLarge(
            f"An image holds at most {limits.TAGS} tags and {limits.METADATA_BYTES} bytes of metadata. "
            "Remove some first."
        )
    return image
