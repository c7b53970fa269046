"""Exact search beside Faiss and BLAS, on vectors grown from real images. Each size prints a line of JSON."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

from app.services.catalogue.space import Space
from app.settings import Settings
from benchmarks.query import graph, scans
from benchmarks.query.bench import QUERIES, Bench
from benchmarks.synthetic import describe_folder, stacked
from benchmarks.timing import machine
from features.registry import CLASSICAL
from features.semantic import DEFAULT_MODEL, Embedder
from retrieval.metric import Floats

SIZES = (10_000, 100_000, 1_000_000)
PEERS_BYTES_PER_VALUE = 11
"""Faiss and BLAS each hold the floats, and the quantised scans hold their codes."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=1_000_000)
    parser.add_argument("--seed-images", type=Path, required=True)
    parser.add_argument("--semantic", nargs="?", const=DEFAULT_MODEL, metavar="MODEL")
    parser.add_argument("--plot", type=Path, help="draw time against size in this file")
    arguments = parser.parse_args()

    semantic = [Embedder(arguments.semantic, Settings().cache).descriptor] if arguments.semantic else []
    space = Space([*CLASSICAL, *semantic])
    seeds, unseen = seeds_and_strangers(space, arguments.seed_images)
    print(f"{len(seeds)} seed images, {space.layout.width} components, {machine()}", file=sys.stderr)

    def measure(count: int, measuring: Callable[[Bench], dict[str, float]]) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as folder:
            return measuring(Bench(space, seeds, unseen, count, Path(folder)))

    of_graph = measure(graph.IMAGES, graph.beside_hnsw) if arguments.images >= graph.IMAGES else {}
    figures = {}
    for count in [*(size for size in SIZES if size < arguments.images), arguments.images]:
        figures[count] = measure(count, scan_figures) | (of_graph if count == arguments.images else {})
        rounded = {key: round(value, 3) for key, value in figures[count].items()}
        print(json.dumps({"images": count} | rounded), flush=True)
    if arguments.plot:
        plot(figures, arguments.plot)


def seeds_and_strangers(space: Space, folder: Path) -> tuple[Floats, Floats]:
    """Strangers are real images that seed nothing, so their neighbours are as far off as in the small real set."""
    descriptors = list(space.descriptors.values())
    real = space.vectors(stacked(describe_folder(folder, descriptors), descriptors))
    real = np.random.default_rng(0).permutation(real)
    held_out = min(QUERIES + 1, len(real) // 4)
    return real[held_out:], np.resize(real[:held_out], (QUERIES + 1, real.shape[1]))


def scan_figures(bench: Bench) -> dict[str, float]:
    peers_fit = PEERS_BYTES_PER_VALUE * bench.count * len(bench.scale) < psutil.virtual_memory().available
    times = scans.beside_peers(bench) if peers_fit else scans.alone(bench)
    bytes_per_image = bench.index.resident_bytes / bench.count
    return times | bench.building | {"recall": bench.recall(), "bytes_per_image": bytes_per_image}


def plot(figures: dict[int, dict[str, float]], path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(6.4, 3.8), layout="constrained")
    for key, label, style in [
        ("faiss_ms", "Faiss IndexFlatL2, exact", "C7s-"),
        ("pq_ms", "Faiss fast-scan PQ, recall 0.99", "C1^-"),
        ("pca_pq_ms", "The same after PCA, recall 0.99", "C1^--"),
        ("stranger_ms", "Lookalike, exact", "C0o-"),
    ]:
        times = {count: each[key] for count, each in figures.items() if key in each}
        axes.loglog(list(times), list(times.values()), style, label=label)
    axes.set(xlabel="Images", ylabel="Milliseconds for a real query, median")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
