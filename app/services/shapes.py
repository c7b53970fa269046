"""An image as JSON, alike in the API and on the command line."""

import os
from datetime import datetime
from typing import Any, NotRequired

from typing_extensions import TypedDict  # Before Python 3.12, pydantic needs this one.

from app.store.images import Image

PUBLIC_FILE_FIELDS = ("bytes", "type", "folder")
"""All that the read-only key may see of `file`."""


class FileFacts(TypedDict):
    bytes: int | None
    type: str
    folder: str
    taken_at: NotRequired[str | None]
    camera: NotRequired[str | None]
    lens: NotRequired[str | None]
    creator: NotRequired[str | None]
    caption: NotRequired[str | None]
    keywords: NotRequired[list[str] | None]
    path: NotRequired[str | None]
    missing: NotRequired[bool]


class ImageFields(TypedDict):
    id: int
    key: str | None
    name: str
    sha256: str
    width: int
    height: int
    tags: list[str]
    metadata: dict[str, Any]
    created_at: datetime
    file: FileFacts


def image_fields(image: Image, *, read_only: bool = False) -> ImageFields:
    return {
        "id": image.id,
        "key": image.key,
        "name": image.name,
        "sha256": image.sha256,
        "width": image.width,
        "height": image.height,
        "tags": image.tags,
        "metadata": image.metadata,
        "created_at": image.created_at,
        "file": file_facts(image, read_only=read_only),
    }


def file_facts(image: Image, *, read_only: bool = False) -> FileFacts:
    facts = image.facts
    size, folder = facts.get("bytes"), image.name.rpartition("/")[0]
    if read_only:
        return {"bytes": size, "type": image.media_type, "folder": folder}
    return {
        "bytes": size,
        "type": image.media_type,
        "folder": folder,
        "taken_at": facts.get("taken_at"),
        "camera": facts.get("camera"),
        "lens": facts.get("lens"),
        "creator": facts.get("creator"),
        "caption": facts.get("caption"),
        "keywords": facts.get("keywords"),
        "path": path_as_text(image.path) if image.path else None,
        "missing": image.missing,
    }


def path_as_text(path: bytes | str | os.PathLike[str]) -> str:
    """A path as valid text, even if its bytes are not UTF-8."""
    return os.fsencode(path).decode(errors="replace")
