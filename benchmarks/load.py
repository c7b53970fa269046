"""A large collection under strain: restarts, a lost index, and queries while uploads run flat out. Prints JSON."""

import argparse
import json
import shutil
import statistics
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np
import psutil

from app.settings import cores
from benchmarks.serving import Http, fill, new_settings, private_mb
from benchmarks.timing import seconds
from tests.support.servers import ServerProcess


def start_seconds(server: ServerProcess, repeats: int = 3) -> float:
    def once() -> float:
        server.kill()
        return seconds(server.start)

    return statistics.median(once() for _ in range(repeats))


def disk_mb(files: Iterable[Path]) -> int:
    return sum(path.stat().st_size for path in files) >> 20


def query_times(server: ServerProcess, size: int, duration: float) -> list[float]:
    """Milliseconds of queries from one client, fifty a second at most."""
    call, times, deadline = Http(server), list[float](), time.monotonic() + duration
    while time.monotonic() < deadline:
        times.append(1000 * seconds(lambda: call("GET", f"/query?id={1 + len(times) * 7919 % size}")))
        time.sleep(0.02)
    return times


def upload(
    server: ServerProcess, photos: list[bytes], numbers: count, until: float, most: int = 2**62
) -> int:
    call, done = Http(server), 0
    while time.monotonic() < until and (n := next(numbers)) < most:
        call("POST", "/images", photos[n % len(photos)] + b"%d" % n)  # the trailing bytes make each file new
        done += 1
    return done


def under_uploads(server: ServerProcess, photos: list[bytes], size: int, duration: float) -> dict[str, float]:
    idle, numbers = query_times(server, size, duration), count()
    psutil.cpu_percent()
    with ThreadPoolExecutor() as pool:
        uploaders = [
            pool.submit(upload, server, photos, numbers, time.monotonic() + duration)
            for _ in range(2 * cores())
        ]
        busy = query_times(server, size, duration)
    return {
        "cpu_percent": psutil.cpu_percent(),
        "uploads_per_second": sum(each.result() for each in uploaders) / duration,
        "idle_median_ms": np.median(idle),
        "idle_p99_ms": np.percentile(idle, 99),
        "busy_p99_ms": np.percentile(busy, 99),
        "p99_ratio": np.percentile(busy, 99) / np.percentile(idle, 99),
    }


def memory_over_uploads(server: ServerProcess, photos: list[bytes], uploads: int) -> list[int]:
    """Megabytes after each tenth of the uploads."""
    sizes = []
    for tenth in range(10):
        numbers, end = count(tenth * uploads // 10), (tenth + 1) * uploads // 10
        with ThreadPoolExecutor() as pool:
            for each in [
                pool.submit(upload, server, photos, numbers, np.inf, end) for _ in range(2 * cores())
            ]:
                each.result()
        sizes.append(private_mb(server))
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed-images", type=Path, required=True)
    parser.add_argument(
        "--photos", type=Path, required=True, help="camera photos, to upload during the queries"
    )
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--uploads", type=int, default=20_000, help="of seed images, to watch memory")
    parser.add_argument("--folder", type=Path, help="keep the SQLite collection here, to use it again")
    arguments = parser.parse_args()
    with new_settings(arguments.database) as settings, ServerProcess(settings) as server:
        figures = {"empty_start_s": start_seconds(server)}
    with new_settings(arguments.database, arguments.folder) as settings:
        fill(settings, arguments.seed_images, arguments.images)
        with ServerProcess(settings) as server:
            figures["restart_s"] = start_seconds(server)
            figures["private_mb"] = private_mb(server)
            figures["index_disk_mb"] = disk_mb(settings.data.glob("index/*/*/*"))
            figures["sqlite_disk_mb"] = disk_mb(settings.data.glob("*.db"))
            shutil.rmtree(settings.data / "index")
            figures["rebuild_s"] = start_seconds(server, 1)
            photos = [path.read_bytes() for path in sorted(arguments.photos.iterdir())]
            figures |= under_uploads(server, photos, arguments.images, arguments.seconds)
    with new_settings(arguments.database) as settings, ServerProcess(settings) as server:
        small = [path.read_bytes() for path in sorted(arguments.seed_images.rglob("*.jpg"))]
        memory = memory_over_uploads(server, small, arguments.uploads)
    print(json.dumps({key: round(float(value), 2) for key, value in figures.items()} | {"memory_mb": memory}))


if __name__ == "__main__":
    main()
