"""Images as CSV and as JSON Lines. `files` has the path of each image's original, or an empty text."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any, BinaryIO

import orjson

from app.services.images import row_format
from app.services.images.cells import looks_typed, write_text
from app.services.images.row_format import FIELD_PREFIX, FILE, KEY, NAME, TAGS
from app.store.images import Image

_CODE_WITH_LEADING_ZERO = re.compile(r"0\d+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)?")


def write_json_lines(file: BinaryIO, found: Sequence[Image], files: Sequence[str]) -> None:
    for image, path in zip(found, files, strict=True):
        row = {KEY: _key(image), FILE: path, NAME: image.name, TAGS: image.tags}
        for field, value in image.metadata.items():
            row[FIELD_PREFIX + field if value is None else row_format.column_of(field)] = value
        file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))


def write_csv(file: BinaryIO, found: Sequence[Image], files: Sequence[str]) -> None:
    columns = {
        KEY: [write_text(_key(image)) for image in found],
        FILE: [write_text(path) if path else "" for path in files],
        NAME: [write_text(image.name) for image in found],
        TAGS: [write_text(row_format.join_tags(image.tags)) if image.tags else "" for image in found],
    }
    for field in dict.fromkeys(field for image in found for field in image.metadata):
        columns[row_format.column_of(field)] = _cells([image.metadata.get(field) for image in found])
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(map(write_text, columns))
    writer.writerows(zip(*columns.values(), strict=True))
    text = table.getvalue()
    # Excel needs a byte-order mark to read UTF-8. Some programs trip over one, so plain ASCII goes without.
    file.write(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def _key(image: Image) -> str:
    return image.key or row_format.stand_in_key(image)


def _cells(values: Sequence[Any]) -> list[str]:
    """Texts such as "12" are marked as text only in a column that would otherwise be read as something else."""
    texts = {value for value in values if isinstance(value, str)}
    is_plainly_text = any(not looks_typed(text) or _CODE_WITH_LEADING_ZERO.fullmatch(text) for text in texts)
    mark_typed = not is_plainly_text and not all(map(_ISO_DATE.fullmatch, texts))
    cells = {text: write_text(text, mark_typed=mark_typed) for text in texts}
    return [cells[value] if isinstance(value, str) else _other_cell(value) for value in values]


def _other_cell(value: Any) -> str:
    if value is None:
        return ""
    as_json = orjson.dumps(value).decode()
    return write_text(as_json) if isinstance(value, list | dict) else as_json
