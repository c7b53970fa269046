"""Loading a supplied feature from a NumPy file."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from app.errors import Invalid
from app.runtime.jobs import Jobs, Progress
from app.services.collection import Collection
from app.services.images import supplying
from app.services.images.supplying import ROWS_AT_ONCE, Declaration
from app.services.recorded_jobs import recorded
from app.store import images as stored_images
from app.store.database import batches
from app.store.tables.images import images
from features.descriptor import Floats

COLUMNS = {"ids": images.c.id, "keys": images.c.key, "names": images.c.name}
"""What a file may name its images by. The first that it has counts."""
HOW_TO_SAVE = (
    "Save it with numpy.savez(FILE, values=MATRIX, names=LIST), or with `keys` or `ids` for `names`."
)


class VectorFile(NamedTuple):
    by: str
    addresses: list[Any]
    values: Floats
    """A row for each address. It is all NaN for an image that has no vector."""


def read_vector_file(path: Path, by: Sequence[str] = tuple(COLUMNS)) -> VectorFile:
    """The whole file is checked, so that a bad one changes nothing."""
    try:
        with np.load(path) as arrays:
            named_by = next((name for name in by if name in arrays), None)
            if named_by is None or "values" not in arrays:
                raise Invalid(f"{path} must hold `values`, and one of {', '.join(by)}. {HOW_TO_SAVE}")
            addresses, values = arrays[named_by], arrays["values"]
    except Invalid:
        raise
    except Exception as error:  # NumPy raises many kinds for a file that is not what it expects.
        raise Invalid(
            f"{path} is not an .npz of plain arrays. {HOW_TO_SAVE} An array of objects needs `.astype(str)` first."
        ) from error
    if (
        values.ndim != 2
        or values.dtype.kind not in "biuf"
        or addresses.shape != values.shape[:1]
        or not values.size
    ):
        raise Invalid(
            f"In {path}, `values` has the shape {values.shape} and the type {values.dtype}, and `{named_by}` has "
            f"the shape {addresses.shape}. Give one row of numbers for each image."
        )
    if addresses.dtype.kind not in ("iu" if named_by == "ids" else "iuUS"):
        raise Invalid(
            f"In {path}, `{named_by}` has the type {addresses.dtype}. Ids are whole numbers, and the rest text."
        )
    if addresses.dtype.kind == "S":
        addresses = np.strings.decode(addresses, errors="replace")
    listed = addresses.tolist() if named_by == "ids" else addresses.astype(str).tolist()
    return VectorFile(named_by, listed, _as_floats(path, values, listed))


def _as_floats(path: Path, values: np.ndarray, addresses: list[Any]) -> Floats:
    with np.errstate(over="ignore"):
        floats = values.astype("<f4", copy=False)
    for start in range(0, len(floats), ROWS_AT_ONCE):
        rows = floats[start : start + ROWS_AT_ONCE]
        for at in np.flatnonzero(~np.isfinite(rows).all(axis=1)):
            if not np.isnan(rows[at]).all():
                raise Invalid(
                    f"In {path}, row {start + at} (of {addresses[start + at]!r}) has a value that is NaN, or beyond "
                    "3.4e38. Mend it, or make the whole row NaN to leave the image out."
                )
    return floats


def load_vectors(collection: Collection, jobs: Jobs, name: str, file: VectorFile, **options: Any) -> Progress:
    """Declare the feature and write its values. Options that are left out stay as they were declared."""
    with collection.database.reading() as db:
        found = _ids_by_address(db, file.by)
    if not any(address in found for address in file.addresses):
        raise Invalid(
            f"No image has any of the file's {file.by}, such as {file.addresses[0]!r}. "
            "Add the images first, and see `lookalike export` for what they are called."
        )
    entry = collection.catalogue().entries.get(name)
    declared = {key: entry.options[key] for key in ("distance", "weight") if entry and key in entry.options}
    descriptor = supplying.declare(
        collection, name, Declaration(size=file.values.shape[1], **declared | options)
    )

    with recorded(jobs, collection.database).run("vectors", name, len(file.addresses)) as job:
        for rows in batches(range(len(file.addresses)), ROWS_AT_ONCE):
            data = {}
            for row in rows:
                address, vector = file.addresses[row], file.values[row]
                if reason := _obstacle(found.get(address, ()), vector):
                    job.fail(str(address), reason)
                    job.advance("skipped")
                else:
                    data[found[address][0]] = vector.tobytes()
            with collection.changing() as change:
                remaining = [
                    image_id for image_id, _ in stored_images.column(change.db, images.c.id, list(data))
                ]
                supplying.write(change, descriptor, {image_id: data[image_id] for image_id in remaining})
            job.advance("loaded", by=rows[-1] + 1 - job.progress.done)
    collection.maintain_indexes()
    return job.progress


def _ids_by_address(db: Connection, by: str) -> dict[Any, list[int]]:
    found = defaultdict(list)
    for image_id, address in db.execute(select(images.c.id, COLUMNS[by].label("address"))):
        found[address].append(image_id)
    return dict(found)


def _obstacle(ids: Sequence[int], vector: Floats) -> str | None:
    if not ids:
        return "There is no such image."
    if len(ids) > 1:
        return "Several images have this name. Give `ids` or `keys`."
    return "Its row is NaN." if math.isnan(vector[0]) else None
