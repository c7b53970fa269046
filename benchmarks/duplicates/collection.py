"""A scratch collection that extracts only what duplicate groups need, and proves only when asked."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from app.runtime.jobs import in_parallel
from app.services.images import storing
from app.settings import Settings, cores
from app.store.database import batches
from features.color.grey_histogram import HISTOGRAM
from features.extract import Description, describe
from features.facts import FACTS
from features.fingerprint import FINGERPRINT
from tests.support.servers import Opened, opened

FEATURES = (HISTOGRAM, FINGERPRINT, FACTS)


@contextmanager
def scratch_collection(folder: Path) -> Iterator[Opened]:
    with opened(
        Settings(data=folder, database=None, files=None), declared=True, features=FEATURES
    ) as scratch:
        yield scratch


def add_in_place(scratch: Opened, paths: Sequence[Path]) -> list[int]:
    def read(path: Path) -> tuple[Path, bytes, Description]:
        data = path.read_bytes()
        return path, data, describe(data, None, FEATURES)

    ids = []
    for batch in batches(paths, 200):
        with scratch.collection.changing() as change:
            for path, data, description in in_parallel(read, batch, cores()):
                image = storing.new_image(data, description, path.name)
                image = image._replace(in_place=True, path=os.fsencode(path.absolute()))
                ids.append(storing.insert(change, image, description).id)
    return ids
