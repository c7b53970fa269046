"""What a row does to an image's name, tags and fields. A feed replaces what it set before, and leaves the rest."""

from collections.abc import Container
from pathlib import PurePosixPath
from typing import Any

import orjson

from app.services.ingest.feeds.rows import Row
from app.store.feeds import Entry, Labels

_ABSENT = object()


def follow(row: Row, labels: Labels, entry: Entry, *, is_table: bool) -> tuple[Labels, Entry]:
    """The labels as the row wants them, and the entry that records which of them are the feed's."""
    # A tag or a value that the image had before the feed listed it remains the user's.
    own_tags = [tag for tag in dict.fromkeys(row.tags) if tag in entry.tags or tag not in labels.tags]
    tags = [tag for tag in labels.tags if tag in own_tags or tag not in entry.tags]
    tags += [tag for tag in own_tags if tag not in labels.tags]

    metadata, own_fields = labels.metadata.copy(), entry.fields.copy()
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

    name = row.name or (name_of(row.file) if entry.file not in ("", row.file) else labels.name)
    if own_tags != entry.tags or own_fields != entry.fields:
        entry = entry._replace(tags=own_tags, fields=own_fields)
    return Labels(labels.id, name, tags, metadata), entry


def withdraw(labels: Labels, entry: Entry, sparing: Container[str]) -> Labels:
    """The labels without those that the feed brought. A field that it only gave a new value stays."""
    tags = [tag for tag in labels.tags if tag not in entry.tags]
    kept = [name for name in labels.metadata if name in sparing or not entry.fields.get(name)]
    return labels._replace(tags=tags, metadata={name: labels.metadata[name] for name in kept})


def differ(one: Labels, other: Labels) -> bool:
    return one != other or orjson.dumps(one.metadata) != orjson.dumps(other.metadata)


def name_of(file: str) -> str:
    """Anyone who can search sees names, so one says nothing of the folders outside the feed's."""
    path = PurePosixPath(file.replace("\\", "/"))
    return path.name if path.is_absolute() or ".." in path.parts else str(path)


def _was_exported_as(stored: Any, value: Any) -> bool:
    """A cell holds a list only as text. When that text comes back, it must not take the list's place."""
    return stored is not _ABSENT and not isinstance(stored, str) and orjson.dumps(stored).decode() == value
