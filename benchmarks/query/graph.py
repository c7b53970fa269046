"""Our scan beside HNSW, which is built for one set of weights."""

import time

import faiss
import numpy as np

from benchmarks.query.bench import PAUSE, QUERIES, Bench, K, share_found
from benchmarks.query.scans import RECALL
from benchmarks.timing import interleaved
from retrieval.metric import Ids, Metric

IMAGES = 200_000
LINKS = 32
RERANKED = 1000


def beside_hnsw(bench: Bench) -> dict[str, float]:
    rows, points = bench.scaled_rows(), bench.scaled_strangers
    started = time.perf_counter()
    graph = faiss.IndexHNSWFlat(rows.shape[1], LINKS)
    graph.add(rows)
    build_seconds = time.perf_counter() - started

    true = faiss.knn(points, rows, K)[1]
    while share_found(graph.search(points, K)[1], true) < RECALL and graph.hnsw.efSearch < len(rows):
        graph.hnsw.efSearch = int(1.25 * graph.hnsw.efSearch)
    rivals = {
        "hnsw_ms": lambda n: graph.search(points[n : n + 1], K),
        "hnsw_ours_ms": lambda n: bench.index.search(bench.strangers[n], K),
    }
    return interleaved(rivals, QUERIES, PAUSE) | {
        "hnsw_recall": share_found(graph.search(points, K)[1], true),
        "hnsw_ef_search": graph.hnsw.efSearch,
        "hnsw_build_seconds": build_seconds,
        "hnsw_our_build_seconds": bench.building["build_seconds"],
        "hnsw_bytes_per_image": len(faiss.serialize_index(graph)) / len(rows),
        "hnsw_learned_recall": _learned_recall(bench, graph, K),
        "hnsw_learned_reranked_recall": _learned_recall(bench, graph, RERANKED),
    }


def _learned_recall(bench: Bench, graph: faiss.IndexHNSWFlat, candidates: int) -> float:
    """The graph is given the learned point, but cannot take the weights. They only re-rank its candidates."""

    def search(metric: Metric) -> Ids:
        point = (metric.point * bench.scale).astype(np.float32)
        breadth = faiss.SearchParametersHNSW(efSearch=max(graph.hnsw.efSearch, candidates))
        rows = graph.search(point[None], candidates, params=breadth)[1][0]
        ids = rows[rows >= 0] + 1
        return ids[np.argsort(metric.distances(bench.index.vectors(ids)))[:K]]

    metrics = [bench.learned(n) for n in range(QUERIES)]
    return share_found(np.array([search(metric) for metric in metrics]), bench.true_neighbours(metrics))
