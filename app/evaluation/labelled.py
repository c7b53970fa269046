"""A folder of class subfolders, read into memory. Nothing here touches a collection."""

from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from app.errors import Damaged, Invalid, TooLarge, Unsupported
from app.runtime.extraction import Extractor, require_file_size
from app.services.catalogue.values import as_matrices
from app.services.ingest.walking import files_in
from app.services.shapes import path_as_text
from app.settings import Settings
from app.store.values import Values
from features.decode import decode
from features.descriptor import Descriptor, Feature
from features.extract import Description
from features.frame import Frame
from retrieval.metric import Floats, Ids

Item = TypeVar("Item")


class Track(Protocol):
    """Shows the progress of a loop, as `rich.progress.track` does."""

    def __call__(self, sequence: Iterable[Item], /, *, description: str, total: float) -> Iterable[Item]: ...


def silently(sequence: Iterable[Item], /, *, description: str, total: float) -> Iterable[Item]:
    return sequence


@dataclass(frozen=True, eq=False)
class Labelled:
    """Images in a shuffled order, so that neither ties nor the first few of them favour a class."""

    paths: list[Path]
    names: list[str]
    """The paths within the folder, as text."""
    labels: Ids
    """Each image's place in `classes`."""
    classes: list[str]
    values: dict[str, Floats]
    skipped: int
    """Files that are not readable images, or are alone in their class."""


def read_folder(folder: Path, descriptors: Sequence[Descriptor], track: Track = silently) -> Labelled:
    folder = folder.resolve()
    files = class_files(folder)
    extractor = Extractor.local(Settings().memory_budget_mb << 20)

    def extract(path: Path) -> Values | None:
        description = describe_file(extractor, path, descriptors)
        return description.values if description else None

    with closing(extractor), ThreadPoolExecutor(extractor.feeders) as pool:
        extracted = track(pool.map(extract, files), description="Reading images", total=len(files))
        read = {path: values for values, path in zip(extracted, files, strict=True) if values}
    class_of = {path: path_as_text(path.relative_to(folder).parts[0]) for path in read}
    classes = sorted(name for name, count in Counter(class_of.values()).items() if count > 1)
    if len(classes) < 2:
        raise Invalid(
            f"{folder} does not hold two classes. Give a folder with one subfolder for each class, "
            "and at least two images in each."
        )
    paths = [path for path in read if class_of[path] in classes]
    return Labelled(
        paths=paths,
        names=[path_as_text(path.relative_to(folder)) for path in paths],
        labels=np.array([classes.index(class_of[path]) for path in paths]),
        classes=classes,
        values=as_matrices([read[path] for path in paths], descriptors),
        skipped=len(files) - len(paths),
    )


def describe_file(extractor: Extractor, path: Path, features: Sequence[Feature]) -> Description | None:
    """None if it is not a readable picture."""
    try:
        require_file_size(path.stat().st_size)
        description = extractor.describe(path.read_bytes(), features)
    except (Damaged, TooLarge, Unsupported, OSError):
        return None
    return None if description.failures else description


def class_files(folder: Path) -> list[Path]:
    """Every file below the folder's subfolders that `add` would try and is not hidden, shuffled with a fixed seed."""
    files = sorted(found.path for found in files_in(folder, exclude=[".*"]) if "/" in found.name)
    return [files[n] for n in np.random.default_rng(0).permutation(len(files))]


def read_frame(path: Path) -> Frame:
    return Frame(decode(path.read_bytes()).rgb)
