"""Images as one NumPy file, in which every array has a row for each image, in the order of `ids`."""

import zipfile
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
import orjson
from numpy.lib import format as npy
from numpy.typing import NDArray

from app.services.catalogue.values import read_matrices
from app.services.collection import View
from app.store.database import batches
from app.store.images import Image

COMPRESSED_MATRIX_BYTES = 2**20
"""A larger matrix is written as it is. Floats barely shrink, and trying would take most of an export's time."""
CHUNK_BYTES = 2**22


def write_npz(
    file: BinaryIO, view: View, found: Sequence[Image], files: Sequence[str] | None, *, raw_values: bool
) -> None:
    space = view.space
    ids = np.array([image.id for image in found], np.int64)
    if raw_values:
        matrices = read_matrices(view.db, ids.tolist(), space.descriptors.values())
    else:
        vectors = view.index.vectors(ids)
        matrices = {name: vectors[:, part] for name, part in space.layout.slices.items()}
    texts: dict[str, Sequence[str]] = {
        "names": [image.name for image in found],
        "keys": [image.key or "" for image in found],
        "tags": [orjson.dumps(image.tags).decode() for image in found],
        "metadata": [orjson.dumps(image.metadata).decode() for image in found],
        "features": space.layout.names,
    }
    if files is not None:
        texts["files"] = files
    numbers: dict[str, NDArray[Any]] = {"ids": ids, "weights": space.default_weights, **matrices}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, column in texts.items():
            _write_texts(archive, name, column)
        for name, array in numbers.items():
            _write_numbers(archive, name, array)


def _write_numbers(archive: zipfile.ZipFile, name: str, array: NDArray[Any]) -> None:
    archive.compresslevel = 1 if array.nbytes <= COMPRESSED_MATRIX_BYTES else 0
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        npy.write_array(member, array, allow_pickle=False)


def _write_texts(archive: zipfile.ZipFile, name: str, texts: Sequence[str]) -> None:
    """NumPy pads every text to the longest, which can make gigabytes of zeros, so they are made in pieces."""
    kind = np.dtype((np.str_, max(1, max(map(len, texts), default=0))))
    archive.compresslevel = 1
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        npy.write_array_header_1_0(
            member, {"descr": kind.str, "fortran_order": False, "shape": (len(texts),)}
        )
        for batch in batches(texts, 1 + CHUNK_BYTES // kind.itemsize):
            member.write(np.array(batch, kind).tobytes())
