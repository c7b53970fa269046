"""The collection's vectors as one NumPy file."""

from pathlib import Path
from typing import Any

import numpy as np

from app.services.catalogue.values import read_matrices
from app.services.collection import View
from app.store import images
from app.store.disk import replacing


def export(view: View, path: Path, *, raw_values: bool = False) -> int:
    """Write a matrix for each feature, with rows in the order of `ids`, and return the number of images."""
    found, space = images.in_order(view.db, view.index.ids.tolist()), view.space
    ids = np.array([image.id for image in found], np.int64)
    if raw_values:
        matrices = read_matrices(view.db, ids.tolist(), space.descriptors.values())
    else:
        vectors = view.index.vectors(ids)
        matrices = {name: vectors[:, part] for name, part in space.layout.slices.items()}
    arrays: dict[str, Any] = {
        "ids": ids,
        "names": np.array([image.name for image in found], str),
        "keys": np.array([image.key or "" for image in found], str),
        "features": np.array(space.layout.names, str),
        "weights": space.default_weights,
    }
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **arrays, **matrices)
    return len(ids)
