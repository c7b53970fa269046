"""What the rows that `export` writes and `sync` reads agree on: the columns, the tags and the keys."""

import hashlib
import re
from contextlib import suppress

import orjson

from app.store.images import Image

KEY, FILE, TAGS, NAME = OWN_COLUMNS = ("key", "file", "tags", "file.name")
FIELD_PREFIX = "metadata."
"""A column with this prefix is a field, whatever follows, and in JSON Lines its null is a value."""
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")

_TAG_SEPARATOR = re.compile(r"[|,]")
_STAND_IN_KEY = re.compile(r"image-([1-9][0-9]{0,14})-[0-9a-f]{8}")


def column_of(field: str) -> str:
    """The column that holds a metadata field."""
    is_plain = field == field.strip() and field.lower() not in ("", *OWN_COLUMNS)
    return field if is_plain and not field.startswith(FIELD_PREFIX) else FIELD_PREFIX + field


def split_tags(text: str) -> list[str]:
    """A JSON list is how a cell holds tags that have a separator in them."""
    if text.startswith("["):
        with suppress(orjson.JSONDecodeError):
            listed: list[str] = orjson.loads(text)
            if all(isinstance(tag, str) for tag in listed):
                return listed
    return [tag for part in _TAG_SEPARATOR.split(text) if (tag := part.strip())]


def join_tags(tags: list[str]) -> str:
    joined = "|".join(tags)
    return joined if split_tags(joined) == tags else orjson.dumps(tags).decode()


def stand_in_key(image: Image) -> str:
    """The key under which an image that has none is exported.

    Image 7 of another collection is another image, so the key also holds a digest of when this one was added.
    """
    added = hashlib.sha256(image.created_at.isoformat().encode()).hexdigest()
    return f"image-{image.id}-{added[:8]}"


def id_in(key: str) -> int | None:
    """The id in a key that has the form of a stand-in."""
    match = _STAND_IN_KEY.fullmatch(key)
    return int(match[1]) if match else None
