"""Large collections with the fields of a shop's camera photos, and with only the values that a benchmark needs."""

from collections.abc import Collection as Names
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import orjson

from app.services.collection import Collection
from app.store.database import highest_image_id
from benchmarks.mosaics import Mosaics
from benchmarks.synthetic import CHUNK, describe_folder, grown, nearest_seeds, stacked
from features.keypoints import KEYPOINTS
from tests.support.bulk import descriptors_of, insert_images

TILES = 1000
GOLDEN_RATIO = 0.6180339887498949


class Grower:
    """Every image has fields. It has vectors and keypoints if they are among the `indexes`, and no thumbnail."""

    def __init__(self, collection: Collection, seed_images: Path, indexes: Names[str]) -> None:
        self._collection = collection
        self._descriptors = descriptors_of(collection) if "vectors" in indexes else []
        if self._descriptors:
            space = collection.catalogue().space
            values = stacked(describe_folder(seed_images, self._descriptors), self._descriptors)
            scale = np.sqrt(space.layout.spread(space.default_weights))
            self._seeds = np.hstack(list(values.values()))
            self._neighbours = nearest_seeds(space.vectors(values) * scale)
        self._mosaics = Mosaics(sorted(seed_images.rglob("*.jpg")), TILES) if "keypoints" in indexes else None

    def grow_to(self, size: int) -> None:
        with self._collection.database.reading() as db:
            stored = highest_image_id(db)
        for start in range(stored, size, CHUNK):
            numbers = range(start, min(start + CHUNK, size))
            insert_images(self._collection, dict(self._values(numbers)), [b""], list(map(_labels, numbers)))

    def _values(self, numbers: range) -> Iterator[tuple[str, object]]:
        yield "facts", list(map(_facts, numbers))
        if self._descriptors:
            rows = next(grown(self._seeds, self._neighbours, len(numbers), seed=numbers.start))
            by_feature = np.split(rows, np.cumsum([each.size for each in self._descriptors])[:-1], axis=1)
            yield from zip((each.name for each in self._descriptors), by_feature, strict=True)
        if self._mosaics:
            yield KEYPOINTS.name, self._mosaics.records(len(numbers), np.random.default_rng(numbers.start))


def _labels(n: int) -> dict[str, object]:
    """Three images share each `product`, and no two have the same `weight`, which is from 0 to 1."""
    name = f"{2000 + n % 25}/shoot-{n // 200}/IMG_{n:08}.JPG"
    return {
        "name": name,
        "path": f"/srv/photos/{name}".encode(),
        "tags": ["common" if n % 100 else "rare"],
        "metadata": {"price": n % 100, "product": f"p{n // 3}", "weight": n * GOLDEN_RATIO % 1},
    }


def _facts(n: int) -> bytes:
    taken_at = datetime(2000, 1, 1) + timedelta(seconds=71 * n)
    size = 2_000_000 + n * 7919 % 4_000_000
    return orjson.dumps({"bytes": size, "taken_at": taken_at, "camera": f"Camera {n % 7}"})
