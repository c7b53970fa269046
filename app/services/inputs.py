"""The kinds of value that callers send, each checked against its limit."""

import re
from typing import Annotated, Any

import orjson
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_core import PydanticCustomError

from app import limits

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
    """Input in which an unknown field is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
