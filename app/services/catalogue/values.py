"""Between stored values and the arrays that descriptors work with."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from sqlalchemy import Connection

from app.errors import Invalid
from app.store import values
from app.store.values import Values
from features.descriptor import Descriptor, Feature, Floats


def read_matrices(
    db: Connection, ids: Sequence[int], descriptors: Collection[Descriptor]
) -> dict[str, Floats]:
    """By feature name, a row for each of the distinct ids. What an image lacks is NaN."""
    rows = {image_id: row for row, image_id in enumerate(ids)}
    stored = values.read(db, ids, _versions(descriptors))
    return _matrices(len(ids), descriptors, ((rows[image_id], name, data) for image_id, name, data in stored))


def as_matrices(examples: Sequence[Values], descriptors: Collection[Descriptor]) -> dict[str, Floats]:
    """By feature name, a row for each example. What one lacks, or has in another version, is NaN."""
    versions = _versions(descriptors)
    cells = (
        (row, name, data)
        for row, example in enumerate(examples)
        for name, (version, data) in example.items()
        if versions.get(name) == version
    )
    return _matrices(len(examples), descriptors, cells)


def read_values(db: Connection, image_id: int, features: Collection[Feature]) -> Values:
    """Those of the features that one image has."""
    versions = _versions(features)
    return {name: (versions[name], data) for _, name, data in values.read(db, [image_id], versions)}


def checked(descriptor: Descriptor, numbers: Sequence[float], whose: str = "The vector") -> Floats:
    """A caller's numbers as the feature's values."""
    if len(numbers) != descriptor.size:
        raise Invalid(
            f"{whose} has {len(numbers)} values, and the feature {descriptor.name!r} takes {descriptor.size}. "
            "Send vectors of that size."
        )
    with np.errstate(over="ignore"):
        row = np.array(numbers, "<f4")
    if not np.isfinite(row).all():
        raise Invalid(
            f"{whose} has a value beyond 3.4e38, the range of 32-bit floats. Scale the values down."
        )
    return row


def as_values(descriptor: Descriptor, numbers: Floats) -> Values:
    return {descriptor.name: (descriptor.version, numbers.astype("<f4").tobytes())}


def _versions(features: Collection[Feature]) -> dict[str, str]:
    return {feature.name: feature.version for feature in features}


def _matrices(
    count: int, descriptors: Collection[Descriptor], cells: Iterable[tuple[int, str, bytes]]
) -> dict[str, Floats]:
    matrices = {
        descriptor.name: np.full((count, descriptor.size), np.nan, "<f4") for descriptor in descriptors
    }
    # Copying bytes into a view is several times faster than making an array of each value.
    buffers = {name: matrix.reshape(-1).view(np.uint8).data for name, matrix in matrices.items()}
    row_bytes = {descriptor.name: 4 * descriptor.size for descriptor in descriptors}
    for row, name, data in cells:
        if len(data) == row_bytes[name]:
            buffers[name][row * len(data) : (row + 1) * len(data)] = data
    return matrices
