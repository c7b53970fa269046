"""Measuring the user's own vectors beside the built-in features."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.errors import Invalid
from app.evaluation.labelled import Labelled
from app.services.catalogue import own
from app.services.images.supplying import Declaration
from app.services.ingest.vector_files import VectorFile, read_vector_file
from features import names
from features.descriptor import Descriptor
from features.registry import BUILT_IN

SHARE = 0.5
FALLBACK_NAME = "vectors"


class Supplied(NamedTuple):
    descriptor: Descriptor
    file: VectorFile

    def added_to(self, images: Labelled) -> Labelled:
        """A picture is found by its path within the folder, or else by its full path."""
        rows = {name: row for row, name in enumerate(self.file.addresses)}
        found = [
            rows.get(name, rows.get(str(path), -1))
            for name, path in zip(images.names, images.paths, strict=True)
        ]
        values = self.file.values[found]
        is_lacking = (np.array(found) < 0) | np.isnan(own.rows(self.descriptor, values)[:, 0])
        if is_lacking.any():
            raise Invalid(
                f"{is_lacking.sum()} pictures have no usable vector, such as {images.names[is_lacking.argmax()]!r}. "
                "Give each a row, and its path within the folder in `names`."
            )
        return replace(images, values=images.values | {self.descriptor.name: values})


def read_supplied(path: Path, distance: str) -> Supplied:
    """The feature takes the file's name, if a feature may have that."""
    file = read_vector_file(path, by=["names"])
    declared = Declaration.model_validate({"size": file.values.shape[1], "distance": distance})
    is_free = re.fullmatch(names.PATTERN, path.stem) and path.stem not in {
        "mix",
        *names.reserved_names(BUILT_IN),
    }
    name = path.stem if is_free else FALLBACK_NAME
    return Supplied(own.supplied(name, "1", declared.size, declared.distance, SHARE), file)
