"""Taking images out of a collection: as NumPy arrays, as rows that `sync` reads back, and as files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.errors import Invalid
from app.runtime.jobs import Jobs
from app.services.collection import Collection, View
from app.services.filters import Filters
from app.services.images.export.npz import write_npz
from app.services.images.export.originals import copy_originals
from app.services.images.export.rows import write_csv, write_json_lines
from app.services.images.outputs import checked_output, output_file
from app.services.images.row_format import JSON_LINES_SUFFIXES
from app.services.shapes import path_as_text
from app.store import images
from app.store.images import Image

UNWRITTEN_SUFFIXES = (".json", ".tsv", ".xls", ".xlsx", ".parquet")
"""Any other name is taken for an .npz, but someone who asks for one of these does not expect that."""


class Exported(NamedTuple):
    images: int
    copied: int
    failures: dict[int, str]
    """By id, why an image's original could not be copied."""


def export(
    collection: Collection,
    jobs: Jobs,
    path: Path,
    filters: Filters,
    *,
    raw_values: bool = False,
    copy_to: Path | None = None,
) -> Exported:
    """Write the images that pass the filters, by id, in the format that the name's ending asks for."""
    suffix = path.suffix.lower()
    write_rows = (
        write_csv if suffix == ".csv" else write_json_lines if suffix in JSON_LINES_SUFFIXES else None
    )
    if suffix in UNWRITTEN_SUFFIXES:
        raise Invalid(f"An export cannot be a {suffix} file. End its name in .csv, .jsonl or .npz.")
    if raw_values and write_rows:
        raise Invalid("Rows hold no values of features. End the name in .npz, or leave out --values.")
    checked_output(path, collection)

    with collection.view() as view:
        found = images.in_order(view.db, np.flatnonzero(view.allowed(filters)).tolist())
        files = None
        failures: dict[int, str] = {}
        if copy_to:
            with jobs.run("export", path_as_text(path.name), len(found)) as job:
                copies, failures = copy_originals(collection, found, copy_to, job)
            from_export = Path(os.path.relpath(copy_to.resolve(), path.parent.resolve()))
            files = [
                path_as_text(from_export / copies[each.id]) if each.id in copies else "" for each in found
            ]
        with output_file(path, collection) as file:
            if write_rows:
                write_rows(file, found, _where_they_lie(view, found) if files is None else files)
            else:
                write_npz(file, view, found, files, raw_values=raw_values)
    return Exported(len(found), len(found) - len(failures) if copy_to else 0, failures)


def _where_they_lie(view: View, found: Sequence[Image]) -> list[str]:
    """The path is empty for an original that is absent, or in a bucket."""
    paths = map(view.files.path_of, found)
    return [path_as_text(path.absolute()) if path and os.access(path, os.R_OK) else "" for path in paths]
