"""Exact search beside Faiss and BLAS, on vectors grown from real images. The last line is JSON."""

import argparse
import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The peers get their best kernels. OpenBLAS reads these when it is loaded.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.pop(_name, None)

import faiss
import numpy as np
from threadpoolctl import ThreadpoolController

from app.services.catalogue.space import Space
from app.services.catalogue.suiting import suited_weights
from app.settings import Settings
from benchmarks.synthetic import describe_folder, grown, nearest_seeds, stacked
from benchmarks.timing import interleaved, machine
from features.registry import CLASSICAL
from features.semantic import DEFAULT_MODEL, Embedder
from retrieval.learning.feedback import gather_evidence, learn
from retrieval.metric import Floats, Ids, Metric
from retrieval.scan.index import Index

K, QUERIES, CLIENTS, MARKS = 20, 32, 8, 100
PAUSE = 0.15
"""Long enough for OpenBLAS's and OpenMP's idle threads to stop spinning."""


class Bench:
    """One collection, with its queries and a user's marks for each."""

    def __init__(self, space: Space, seeds: Floats, unseen: Floats, count: int, folder: Path) -> None:
        self.space, self.scale = space, np.sqrt(space.layout.spread(space.default_weights)).astype(np.float32)
        neighbours = nearest_seeds(seeds * self.scale)
        self.vectors = np.concatenate(list(grown(seeds, neighbours, count, seed=1)))
        Index.of(np.arange(1, count + 1), self.vectors).write(folder, space.layout, space.default_weights)
        self.index = Index.read(folder)
        self.points = next(grown(seeds, neighbours, QUERIES + 1, seed=2))
        self.queries = [space.metric(point, suited_weights(space, point)) for point in self.points]
        self.strangers = [space.metric(point, suited_weights(space, point)) for point in unseen]
        self.marks = [
            self._marks(query, rng=np.random.default_rng(n)) for n, query in enumerate(self.queries)
        ]

    def _marks(self, query: Metric, rng: np.random.Generator) -> tuple[Ids, np.ndarray]:
        """Of the nearest 100, a user who cares about three of the features likes the 40 that are best in those."""
        shown = self.index.search(query, MARKS).ids
        parts = query.parts(self.index.vectors(shown))
        taste = parts[:, rng.choice(parts.shape[1], 3, replace=False)].sum(axis=1)
        return shown, np.where(taste <= np.quantile(taste, 0.4), 1.0, -1.0)

    def learned(self, n: int) -> Metric:
        query, (ids, grades), index = self.queries[n], self.marks[n], self.index
        return learn("default", gather_evidence(index, query, True, query.feature_weights, ids, grades))

    def recall(self, repeats: int) -> float:
        """Agreement, place by place, with every distance computed in float64."""
        agreements = []
        for metric in (
            *self.queries[:repeats],
            *self.strangers[:repeats],
            *map(self.learned, range(repeats)),
        ):
            chunks = np.array_split(self.vectors, 1 + len(self.vectors) // 256)
            squares = np.concatenate([(chunk - metric.point) ** 2 @ metric.weights for chunk in chunks])
            agreements.append(np.argsort(squares, kind="stable")[:K] + 1 == self.index.search(metric, K).ids)
        return float(np.mean(agreements))


def measure(bench: Bench) -> dict[str, float]:
    index, blas = bench.index, ThreadpoolController()
    rows, points = bench.vectors * bench.scale, bench.points * bench.scale
    norms = np.einsum("ij,ij->i", rows, rows)
    flat = faiss.IndexFlatL2(rows.shape[1])
    flat.add(rows)

    def feedback_round(n: int) -> None:
        with blas.limit(limits=1):  # as in the service
            index.search(bench.learned(n), K)

    times = interleaved(
        {
            "faiss_ms": lambda n: flat.search(points[n : n + 1], K),
            "blas_ms": lambda n: norms - 2 * (rows @ points[n]),
            "query_ms": lambda n: index.search(bench.queries[n], K),
            "feedback_ms": feedback_round,
            "stranger_ms": lambda n: index.search(bench.strangers[n], K),
        },
        QUERIES,
        PAUSE,
    )
    with ThreadPoolExecutor(CLIENTS) as clients:
        batches = interleaved(
            {
                "faiss": lambda _: [
                    flat.search(points[at : at + CLIENTS], K) for at in range(0, QUERIES, CLIENTS)
                ],
                "ours": lambda _: list(
                    clients.map(lambda query: index.search(query, K), bench.queries[:QUERIES])
                ),
            },
            3,
            PAUSE,
        )
    return times | {
        "queries_per_second": 1000 * QUERIES / batches["ours"],
        "faiss_queries_per_second": 1000 * QUERIES / batches["faiss"],
        "stranger_faiss_ratio": times["faiss_ms"] / times["stranger_ms"],
        "faiss_ratio": times["faiss_ms"] / times["query_ms"],
        "blas_ratio": times["blas_ms"] / times["query_ms"],
        "feedback_ratio": times["faiss_ms"] / times["feedback_ms"],
        "recall": bench.recall(repeats=4),
        "bytes_per_image": index.resident_bytes / len(index),
    }


def plot(figures: dict[int, dict[str, float]], path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(6.4, 3.8), layout="constrained")
    for key, label, style in [
        ("faiss_ms", "Faiss IndexFlatL2", "C7s-"),
        ("blas_ms", "One BLAS pass", "C1^-"),
        ("feedback_ms", "Lookalike, a whole feedback round", "C0o--"),
        ("query_ms", "Lookalike, a query", "C0o-"),
    ]:
        axes.loglog(list(figures), [each[key] for each in figures.values()], style, label=label)
    axes.set(xlabel="Images", ylabel="Milliseconds, median")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=1_000_000)
    parser.add_argument("--seed-images", type=Path, required=True)
    parser.add_argument("--semantic", nargs="?", const=DEFAULT_MODEL, metavar="MODEL")
    parser.add_argument("--plot", type=Path, help="draw time against size in this file")
    arguments = parser.parse_args()

    semantic = [Embedder(arguments.semantic, Settings().cache).descriptor] if arguments.semantic else []
    space = Space([*CLASSICAL, *semantic])
    descriptors = list(space.descriptors.values())
    real = np.random.default_rng(0).permutation(
        space.vectors(stacked(describe_folder(arguments.seed_images, descriptors), descriptors))
    )
    # Strangers are real images that seeded nothing, so their neighbours are as far off as in the small real set.
    held_out = min(QUERIES + 1, len(real) // 4)
    unseen, seeds = np.resize(real[:held_out], (QUERIES + 1, real.shape[1])), real[held_out:]
    print(f"{len(seeds)} seed images, {space.layout.width} components, {machine()}", file=sys.stderr)

    figures = {}
    for count in [*(size for size in (10_000, 100_000) if size < arguments.images), arguments.images]:
        with tempfile.TemporaryDirectory() as folder:
            figures[count] = measure(Bench(space, seeds, unseen, count, Path(folder)))
        print(
            json.dumps({"images": count} | {key: round(value, 3) for key, value in figures[count].items()}),
            flush=True,
        )
    if arguments.plot:
        plot(figures, arguments.plot)


if __name__ == "__main__":
    main()
