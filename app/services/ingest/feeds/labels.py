"""What a row does to an image's name, tags and fields. A feed replaces what it set before, and leaves the rest."""

import hashlib
from collections.abc import Container
from pathlib import PurePosixPath
from typing import Any

import orjson

from app import limits
from app.errors import TooLarge
from app.services.images.details import labelled
from app.services.ingest.feeds.rows import Row
from app.store.feeds import Entry, Labels
from app.store.images import Image

_ABSENT = object()


def follow(row: Row, image: Image, entry: Entry, *, is_table: bool) -> tuple[Image, Entry]:
    """The image as the row wants them, and the entry that records which labels are the feed's."""
    # A tag or a value that the image had before the feed listed it remains the user's.
    own_tags = [tag for tag in dict.fromkeys(row.tags) if tag in entry.tags or tag not in image.tags]
    tags = [tag for tag in image.tags if tag in own_tags or tag not in entry.tags]
    tags += [tag for tag in own_tags if tag not in image.tags]

    metadata, own_fields = image.metadata.copy(), entry.fields.copy()
    for name in entry.fields.keys() - row.fields.keys():
        metadata.pop(name, None)
        del own_fields[name]
    for name, value in row.fields.items():
        stored = metadata.get(name, _ABSENT)
        if stored == value and (type(stored) is bool) == (type(value) is bool):  # To Python, True equals 1.
            continue
        if is_table and name not in own_fields and _was_exported_as(stored, value):
            continue
        metadata[name] = value
        own_fields.setdefault(name, stored is _ABSENT)

    name = row.name or (name_of(row.file) if entry.file not in ("", row.file) else image.name)
    image = labelled(image._replace(name=name), tags, metadata)
    return image, entry._replace(tags=own_tags, fields=own_fields, digest=digest(row, Labels.of(image)))


def digest(row: Row, labels: Labels) -> str:
    try:
        stated = orjson.dumps((row.file, row.name, row.tags, row.fields))
    except orjson.JSONEncodeError:
        raise TooLarge(
            f"Its fields are nested more than {limits.METADATA_DEPTH} deep. Flatten them."
        ) from None
    return hashlib.blake2b(stated + labels.text.encode(), digest_size=12).hexdigest()


def withdraw(image: Image, entry: Entry, sparing: Container[str]) -> Image:
    """The image without the labels that the feed brought. A field that it only gave a new value stays."""
    tags = [tag for tag in image.tags if tag not in entry.tags]
    kept = [name for name in image.metadata if name in sparing or not entry.fields.get(name)]
    return image._replace(tags=tags, metadata={name: image.metadata[name] for name in kept})


def name_of(file: str) -> str:
    """Anyone who can search sees names, so one says nothing of the folders outside the feed's."""
    path = PurePosixPath(file.replace("\\", "/"))
    return path.name if path.is_absolute() or ".." in path.parts else str(path)


def _was_exported_as(stored: Any, value: Any) -> bool:
    """A cell holds a list only as text. When that text comes back, it must not take the list's place."""
    return stored is not _ABSENT and not isinstance(stored, str) and orjson.dumps(stored).decode() == value
