"""Large collections grown from a folder of real images."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from sqlalchemy import insert

from app.services.collection import Collection
from app.services.progress import in_parallel
from app.settings import cores
from app.store import images, tables
from app.store.database import highest_image_id, reserve_image_ids
from features.descriptor import Descriptor, Floats
from features.extract import Description, describe

NEIGHBOURS = 10
CHUNK = 10_000


def describe_folder(
    folder: Path, descriptors: Sequence[Descriptor], most: int | None = None
) -> list[Description]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    paths = [paths[n] for n in np.sort(np.random.default_rng(0).permutation(len(paths))[:most])]
    return list(in_parallel(lambda path: describe(path.read_bytes(), None, descriptors), paths, cores()))


def stacked(descriptions: Sequence[Description], descriptors: Sequence[Descriptor]) -> dict[str, Floats]:
    return {d.name: np.stack([each.values[d.key] for each in descriptions]) for d in descriptors}


def nearest_seeds(points: Floats) -> np.ndarray:
    squares = (points**2).sum(axis=1) - 2 * points @ points.T
    return np.argsort(squares, axis=1)[:, 1 : NEIGHBOURS + 1]


def grown(seeds: Floats, neighbours: np.ndarray, count: int, seed: int) -> Iterator[Floats]:
    """Chunks of new rows, each part of the way from a seed to one of its neighbours, plus two kinds of noise.

    One is half the step between some other pair of neighbours, which keeps the components' correlations. The other
    is independent, at a quarter of such a step's spread, so that the rows do not lie in a few thin sheets.
    """
    rng = np.random.default_rng(seed)
    spread = (seeds - seeds[neighbours[:, 0]]).std(axis=0)

    def steps(size: int) -> tuple[np.ndarray, Floats]:
        start = rng.integers(len(seeds), size=size)
        return start, seeds[neighbours[start, rng.integers(neighbours.shape[1], size=size)]] - seeds[start]

    for done in range(0, count, CHUNK):
        size = min(CHUNK, count - done)
        start, towards = steps(size)
        rows = seeds[start] + rng.uniform(0, 0.5, (size, 1)).astype(np.float32) * towards
        rows += rng.choice(np.float32([-0.5, 0.5]), (size, 1)) * steps(size)[1]
        rows += 0.25 * spread * rng.standard_normal(rows.shape, np.float32)
        yield np.clip(rows, seeds.min(axis=0), seeds.max(axis=0))


def insert_images(
    collection: Collection,
    values: Mapping[str, Floats],
    thumbnails: Sequence[bytes],
    labels: Sequence[Mapping],
) -> list[int]:
    """Write rows straight to the database. They are in-place images whose originals are absent.

    `values` are by feature key, and each of `labels` may give a `key`, `tags` and `metadata`.
    """
    with collection.changing() as (db, head):
        first = highest_image_id(db) + 1
        ids = list(range(first, first + len(labels)))
        stamps = {"revision": head.revision, "values_revision": head.revision}
        blank = (
            images.Image(0, None, "", "", "image/jpeg", 384, 256, [], {}, True, tables.now())._asdict()
            | stamps
        )
        rows = [
            blank
            | {"id": i, "name": f"{i}.jpg", "sha256": hashlib.sha256(b"%d" % i).hexdigest()}
            | dict(label)
            for i, label in zip(ids, labels, strict=True)
        ]
        db.execute(insert(tables.images), rows)
        db.execute(
            insert(tables.feature_values),
            [
                {"image_id": i, "feature": key, "data": matrix[row].astype("<f4").tobytes()}
                for row, i in enumerate(ids)
                for key, matrix in values.items()
            ],
        )
        db.execute(
            insert(tables.thumbnails), [{"image_id": i, "data": thumbnails[i % len(thumbnails)]} for i in ids]
        )
        reserve_image_ids(db, ids[-1])
    return ids
