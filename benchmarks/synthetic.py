"""Large collections grown from a folder of real images."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from app.runtime.jobs import in_parallel
from app.services.catalogue.values import as_matrices
from app.settings import cores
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
    return as_matrices([each.values for each in descriptions], descriptors)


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
