"""Which fields there are, what requests call them, and the terms that an image has in them."""

import re
import zlib
from typing import Any

from app.services.filters import TAKEN_AT
from app.services.shapes import PUBLIC_FILE_FIELDS, FileFacts, file_facts
from app.store.images import Image
from retrieval.filters.terms import folded_term, sort_key_term, value_terms

OWN_FILE_FIELDS = ("name", "width", "height")
"""These stand beside `file` in an image's JSON, where every key sees them."""
FILE_FIELDS = {name: f"file.{name}" for name in (*OWN_FILE_FIELDS, *FileFacts.__annotations__)}
BUILT_IN = {name: bytes([number]) for number, name in enumerate(("tags", *FILE_FIELDS.values()))}
"""The index's name for each field that is not metadata. It is one byte, since each of the field's terms has it."""
NUMBERING = zlib.crc32(" ".join(BUILT_IN).encode())
"""It changes if those bytes come to mean other fields."""
PUBLIC = ("tags", *(FILE_FIELDS[name] for name in (*OWN_FILE_FIELDS, *PUBLIC_FILE_FIELDS)))
"""Those that the read-only key may use."""
SEARCHED = ("file.name", "file.caption", "file.keywords", "tags")
"""Those that `contains` reads."""
UNDATED = 0
"""The sort key of an image with no date. Any other's is its date's digits, such as 20190704100000."""
WITHOUT_SEPARATORS = str.maketrans("", "", "-T:")


def metadata_field(key: str) -> bytes:
    """No key holds a NUL, so no such name begins another."""
    return f"m{key}\0".encode()


def metadata_key(name: str) -> str:
    """A key that a built-in field hides is written with `metadata.` before it, as in `metadata.tags`."""
    is_hidden = re.sub(r"^(metadata\.)+", "", name) in BUILT_IN
    return name.removeprefix("metadata.") if is_hidden else name


def image_terms(image: Image) -> list[bytes]:
    file: dict[str, Any] = {
        "name": image.name,
        "width": image.width,
        "height": image.height,
        **file_facts(image),
    }
    built_in = {FILE_FIELDS[name]: value for name, value in file.items() if value is not None}
    built_in["tags"] = image.tags
    terms: list[bytes] = []
    for name, value in built_in.items():
        terms += value_terms(BUILT_IN[name], value)
    for key, value in image.metadata.items():
        terms += value_terms(metadata_field(key), value)
    for name in SEARCHED:
        texts = built_in.get(name, ())
        for text in [texts] if isinstance(texts, str) else texts:
            terms.append(folded_term(BUILT_IN[name], text))
    taken_at = built_in.get(TAKEN_AT)
    sort_key = int(taken_at.translate(WITHOUT_SEPARATORS)) if taken_at else UNDATED
    return [*terms, sort_key_term(BUILT_IN[TAKEN_AT], sort_key)]
