"""Sharing a snapshot's tiles out among threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from numba import config

from retrieval.metric import Ids
from retrieval.scan.kernel import Target
from retrieval.scan.sketch import nearest_tiles
from retrieval.scan.snapshot import Snapshot

TILES_WORTH_A_THREAD = 16
Result = TypeVar("Result")


def share_out(target: Target, snapshot: Snapshot, scan: Callable[[Ids], Result]) -> list[Result]:
    """Scan all tiles, likeliest first, on as many threads as they are worth."""
    tiles = nearest_tiles(target.point, target.weights, snapshot.summaries)
    threads = min(config.NUMBA_NUM_THREADS, 1 + len(tiles) // TILES_WORTH_A_THREAD)
    shares = [tiles[thread::threads].copy() for thread in range(threads)]
    others = [_scanners().submit(scan, share) for share in shares[1:]]
    return [scan(shares[0]), *(other.result() for other in others)]


@cache
def _scanners() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(config.NUMBA_NUM_THREADS, thread_name_prefix="scan")
