"""Our scan, timed in turns with the peers that also read every row."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import faiss
import numpy as np
from threadpoolctl import ThreadpoolController

from benchmarks.query.bench import PAUSE, QUERIES, Bench, K, share_found
from benchmarks.timing import interleaved
from retrieval.metric import Floats

CLIENTS = 8
RECALL = 0.99
TRAINING_ROWS = 10_000
Rivals = dict[str, Callable[[int], object]]


def alone(bench: Bench) -> dict[str, float]:
    return interleaved(_ours(bench), QUERIES, PAUSE)


def beside_peers(bench: Bench) -> dict[str, float]:
    rows, points = bench.scaled_rows(), bench.scaled_strangers
    norms = np.einsum("ij,ij->i", rows, rows)
    flat = faiss.IndexFlatL2(rows.shape[1])
    flat.add(rows)
    quantised = _quantised_scans(rows, flat, points)

    def search_of(peer: faiss.Index) -> Callable[[int], object]:
        return lambda n: peer.search(points[n : n + 1], K)

    peers = {"faiss_ms": search_of(flat), "blas_ms": lambda n: norms - 2 * (rows @ points[n])}
    peers |= {name: search_of(peer) for name, peer in quantised.items()}
    times = interleaved(peers | _ours(bench), QUERIES, PAUSE)
    return times | {
        "stranger_faiss_ratio": times["faiss_ms"] / times["stranger_ms"],
        "quantised_ratio": min(times[name] for name in quantised) / times["stranger_ms"],
        "faiss_ratio": times["faiss_ms"] / times["query_ms"],
        "blas_ratio": times["blas_ms"] / times["query_ms"],
        "feedback_ratio": times["faiss_ms"] / times["feedback_ms"],
        **_throughput(bench, flat),
    }


def _ours(bench: Bench) -> Rivals:
    blas = ThreadpoolController()

    def feedback_round(n: int) -> None:
        with blas.limit(limits=1):  # The service runs BLAS on one thread.
            bench.index.search(bench.learned(n), K)

    return {
        "query_ms": lambda n: bench.index.search(bench.queries[n], K),
        "feedback_ms": feedback_round,
        "stranger_ms": lambda n: bench.index.search(bench.strangers[n], K),
    }


def _quantised_scans(rows: Floats, flat: faiss.IndexFlatL2, points: Floats) -> dict[str, faiss.Index]:
    """Each re-ranks by the floats, and takes the fewest candidates that give RECALL for these very queries."""
    width = rows.shape[1]
    recipes = {
        "sq8_ms": "SQ8",
        "rabitq_ms": "RaBitQfs",
        "pq_ms": f"PQ{width // 2}x4fs",
        "pca_pq_ms": "PCAR128,PQ64x4fs",
    }
    true, tuned = flat.search(points, K)[1], {}
    for name, recipe in recipes.items():
        codes = faiss.index_factory(width, recipe)
        codes.train(rows[:TRAINING_ROWS])
        codes.add(rows)
        peer = tuned[name] = faiss.IndexRefine(codes, flat)
        while share_found(peer.search(points, K)[1], true) < RECALL:
            peer.k_factor = np.ceil(1.25 * peer.k_factor)
        print(f"{recipe} re-ranks {K * peer.k_factor:.0f} of {len(rows)}", file=sys.stderr)
    return tuned


def _throughput(bench: Bench, flat: faiss.IndexFlatL2) -> dict[str, float]:
    """Faiss gets the clients' queries in batches, which suits it best."""
    points, strangers = bench.scaled_strangers, bench.strangers[:QUERIES]
    with ThreadPoolExecutor(CLIENTS) as clients:
        rivals: Rivals = {
            "queries_per_second": lambda _: [
                *clients.map(lambda query: bench.index.search(query, K), strangers)
            ],
            "faiss_queries_per_second": lambda _: [
                flat.search(points[at : at + CLIENTS], K) for at in range(0, QUERIES, CLIENTS)
            ],
        }
        return {name: 1000 * QUERIES / ms for name, ms in interleaved(rivals, 3, PAUSE).items()}
