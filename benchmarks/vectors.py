"""Supplied vectors: how long `lookalike vectors` takes, and a query beside Faiss. The last line is JSON."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import faiss
import numpy as np
from sqlalchemy import insert

from app.runtime import Runtime
from app.services.collection import Collection
from app.settings import Settings
from app.store.database import batches
from app.store.tables.columns import now
from app.store.tables.images import images
from benchmarks.synthetic import describe_folder, grown, nearest_seeds, stacked
from benchmarks.timing import interleaved, machine
from features.semantic import DEFAULT_MODEL, Embedder
from retrieval.metric import Floats
from retrieval.outliers import directions

NAME, SIZE, SEEDS, K, QUERIES = "embedding", 512, 1100, 20, 32
COMMAND = [sys.executable, "-c", "from app.cli.main import main; main()"]


def real_embeddings(folder: Path, cache: Path | None) -> Floats:
    """The semantic feature's values for some of the folder's pictures, projected at random."""
    if cache and cache.exists():
        values = np.load(cache)
    else:
        descriptors = [Embedder(DEFAULT_MODEL, Settings().cache).descriptor]
        values = stacked(describe_folder(folder, descriptors, SEEDS), descriptors)["semantic"]
        if cache:
            np.save(cache, values)
    rng = np.random.default_rng(0)
    projection = np.linalg.qr(rng.normal(size=(values.shape[1], SIZE)))[0]
    return rng.permutation(directions(values @ projection).astype(np.float32))


def add_bare_images(collection: Collection, count: int) -> None:
    """Rows with no picture and no built-in feature, which supplied vectors do not need."""
    shared = {
        "media_type": "image/jpeg",
        "width": 1,
        "height": 1,
        "tags": [],
        "metadata": {},
        "in_place": True,
    }
    with collection.changing() as change:
        shared |= {"created_at": now(), "revision": change.revision, "values_revision": change.revision}
        for ids in batches(range(1, count + 1), 10_000):
            rows = [shared | {"id": i, "name": f"{i}.jpg", "sha256": f"{i:064x}"} for i in ids]
            change.db.execute(insert(images), rows)
    collection.maintain_indexes()


def measure_loading(folder: Path, vectors: Floats) -> dict[str, float]:
    np.savez(folder / "vectors.npz", values=vectors, ids=np.arange(1, len(vectors) + 1))
    started = time.perf_counter()
    arguments = ["vectors", NAME, folder / "vectors.npz", "--data", folder / "data"]
    subprocess.run([*COMMAND, *arguments], check=True, stdout=sys.stderr)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {"load_seconds": time.perf_counter() - started, "load_cpu_seconds": used.ru_utime + used.ru_stime}


def measure_queries(
    collection: Collection, vectors: Floats, queries: Floats, strangers: Floats
) -> dict[str, float]:
    faiss.normalize_L2(vectors)
    flat = faiss.IndexFlatIP(SIZE)
    flat.add(vectors)
    with collection.view() as view:
        space, weights = view.space, view.space.starting_weights([NAME])

        def search(query: Floats) -> np.ndarray:
            return view.index.search(space.metric(space.points({NAME: query[None]})[0], weights), K).ids

        times = interleaved(
            {
                "faiss_ms": lambda n: flat.search(queries[n : n + 1], K),
                "query_ms": lambda n: search(queries[n]),
                "stranger_ms": lambda n: search(strangers[n]),
            },
            QUERIES,
            pause=0.15,
        )
        asked = np.vstack([queries[:8], strangers[:8]])
        found = zip(map(search, asked), flat.search(asked, K)[1] + 1, strict=True)
        recall = np.mean([np.isin(ours, theirs) for ours, theirs in found])
    return times | {
        "faiss_ratio": times["faiss_ms"] / times["query_ms"],
        "stranger_faiss_ratio": times["faiss_ms"] / times["stranger_ms"],
        "recall": float(recall),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=1_000_000)
    parser.add_argument("--seed-images", type=Path, required=True)
    parser.add_argument("--seed-cache", type=Path, help="keep the folder's embeddings in this .npy file")
    arguments = parser.parse_args()

    real = real_embeddings(arguments.seed_images, arguments.seed_cache)
    # Strangers are real images that seed nothing.
    strangers, seeds = real[: QUERIES + 1], real[QUERIES + 1 :]
    neighbours = nearest_seeds(seeds)
    vectors = np.concatenate(list(grown(seeds, neighbours, arguments.images, seed=1)))
    queries = next(grown(seeds, neighbours, QUERIES + 1, seed=2))
    print(f"{len(seeds)} seed images, {machine()}", file=sys.stderr)

    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data=Path(folder) / "data")
        with Runtime(settings) as runtime, Collection(settings, runtime) as collection:
            add_bare_images(collection, len(vectors))
            figures = measure_loading(Path(folder), vectors)
            figures |= measure_queries(collection, vectors, queries, strangers)
    print(json.dumps({"images": len(vectors)} | {key: round(value, 3) for key, value in figures.items()}))


if __name__ == "__main__":
    main()
