"""How long `lookalike sync` and `lookalike export` take on a large catalogue, start-up included.

python -m benchmarks.feeds [--rows 100000] [--keep FOLDER]

The images are written straight to the database, since extraction has a benchmark of its own. A first sync, which
is not timed, then ties each row to its image.
"""

import argparse
import csv
import hashlib
import json
import resource
import subprocess
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from app.services.catalogue.values import as_matrices
from app.settings import Settings
from app.store.database import batches
from benchmarks.timing import machine
from tests.support.bulk import descriptors_of, insert_images
from tests.support.pictures import photo
from tests.support.servers import COMMAND, flags, opened

COLUMNS = ("key", "file", "tags", "product", "title", "ean", "price", "stock", "added", "in_stock")


def write_feed(path: Path, rows: int, seed: int) -> None:
    """As a German spreadsheet saves it, which is more work to read than a clean feed. `seed` sets the prices."""
    cents = np.random.default_rng(seed).integers(100, 100_000, rows)
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(COLUMNS)
        for n in range(rows):
            writer.writerow(
                [
                    f"SKU-{n}",
                    f"photos/{n // 1000}/{n}.jpg",
                    f"shop|shelf {n % 50}",
                    f"{n // 3:07}",
                    f"Stiefel Nr. {n // 3}, Größe {36 + n % 10}",
                    4006381000000 + n,
                    f"{cents[n] / 100:.2f}".replace(".", ","),
                    n % 200,
                    f"{date(2020, 1, 1) + timedelta(n % 2000):%d.%m.%Y}",
                    "WAHR" if n % 7 else "FALSCH",
                ]
            )


def build(folder: Path, settings: Settings, rows: int) -> None:
    picture = photo(0)
    for n in range(rows):
        path = folder / f"photos/{n // 1000}/{n}.jpg"
        if n % 1000:
            path.hardlink_to(path.with_stem(str(n - n % 1000)))
        else:
            path.parent.mkdir(parents=True)
            path.write_bytes(picture)
    sha256, rng = hashlib.sha256(picture).hexdigest(), np.random.default_rng(0)
    with opened(settings, declared=True) as (collection, runtime):
        descriptors = descriptors_of(collection)
        seed = as_matrices([runtime.extractor.describe(picture, descriptors).values], descriptors)
        for batch in batches(range(rows), 5000):
            values = {name: row * rng.uniform(0.5, 1, (len(batch), row.size)) for name, row in seed.items()}
            insert_images(collection, values, [b""], [{"key": f"SKU-{n}", "sha256": sha256} for n in batch])


def timed(settings: Settings, *arguments: object) -> tuple[float, float, dict]:
    """The seconds on the clock and of CPU, and what the command printed."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [COMMAND, *map(str, arguments), *flags(settings), "--json"]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    clock, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return clock, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, json.loads(printed)


def measure(folder: Path, rows: int) -> None:
    settings, feed = Settings(data=folder / "data"), folder / "feed.csv"
    if not settings.data.exists():
        build(folder, settings, rows)
    write_feed(feed, rows, seed=0)
    timed(settings, "sync", feed)

    def report(title: str, *arguments: object) -> None:
        clock, cpu, printed = timed(settings, *arguments)
        counts = ", ".join(
            f"{count} {name}" for name, count in printed.items() if type(count) is int and count
        )
        print(f"| {title} | {clock:.1f} | {cpu:.1f} | {counts} |", flush=True)

    print(
        f"{rows:,} rows, on {machine()}\n\n| Command | Seconds | Of CPU | Result |\n| --- | --- | --- | --- |"
    )
    report("`sync`, unchanged", "sync", feed)
    write_feed(feed, rows, seed=1)
    report("`sync`, new prices", "sync", feed)
    for suffix in (".npz", ".jsonl", ".csv"):
        report(f"`export` to `{suffix}`", "export", folder / f"export{suffix}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="Build the collection here, or use the one built before.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(options.keep or Path(scratch), options.rows)


if __name__ == "__main__":
    main()
