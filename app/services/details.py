"""What callers say about an image: its name, key, tags and metadata."""

import re
from typing import Annotated, Any

import orjson
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_core import PydanticCustomError

from app import limits
from app.errors import TooLarge
from app.store.images import Image

ESCAPED_NUL = re.compile(rb"(?<!\\)(\\\\)*\\u0000")


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    return text


def _depth(value: object, most: int) -> int:
    if not isinstance(value, dict | list) or most < 0:
        return 0
    children = value.values() if isinstance(value, dict) else value
    return 1 + max((_depth(child, most - 1) for child in children), default=0)


def _storable(metadata: dict[str, Any]) -> dict[str, Any]:
    if _depth(metadata, limits.METADATA_DEPTH) > limits.METADATA_DEPTH:
        raise PydanticCustomError("too_long", f"must be nested at most {limits.METADATA_DEPTH} deep")
    encoded = orjson.dumps(metadata)
    if len(encoded) > limits.METADATA_BYTES:
        raise PydanticCustomError("too_long", f"must be at most {limits.METADATA_BYTES} bytes as JSON")
    if ESCAPED_NUL.search(encoded):
        raise ValueError("must not contain a NUL character")
    return metadata


NoNul = AfterValidator(_without_nul)
ImageId = Annotated[int, Field(ge=1, lt=2**53, examples=[1])]
Name = Annotated[str, Field(min_length=1, max_length=limits.NAME_LENGTH, examples=["horse.jpg"]), NoNul]
Key = Annotated[str, Field(min_length=1, max_length=limits.KEY_LENGTH, examples=["SKU-1042"]), NoNul]
Tag = Annotated[str, Field(min_length=1, max_length=limits.TAG_LENGTH, examples=["shoes"]), NoNul]
Tags = Annotated[list[Tag], Field(max_length=limits.TAGS)]
Metadata = Annotated[dict[str, Any], Field(examples=[{"price": 49.5}]), AfterValidator(_storable)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Details(Strict):
    """What comes with an upload."""

    name: Name | None = None
    key: Key | None = None
    tags: Tags = []
    metadata: Metadata = {}

    def added_to(self, image: Image) -> Image:
        return _within_limits(image, [*image.tags, *self.tags], _merged(image.metadata, self.metadata, False))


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
            metadata = {} if self.metadata is None else _merged(metadata, self.metadata, True)
        image = image._replace(**{field: getattr(self, field) for field in sent & {"name", "key"}})
        return _within_limits(image, [t for t in tags + self.add_tags if t not in self.remove_tags], metadata)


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


def _within_limits(image: Image, tags: list[str], metadata: dict[str, Any]) -> Image:
    image = image._replace(tags=list(dict.fromkeys(tags)), metadata=metadata)
    if len(image.tags) > limits.TAGS or len(orjson.dumps(metadata)) > limits.METADATA_BYTES:
        raise TooLarge(
            f"An image holds at most {limits.TAGS} tags and {limits.METADATA_BYTES} bytes of metadata. "
            "Remove some first."
        )
    return image
