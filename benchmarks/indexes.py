"""The memory, disk and time that building each index from the database takes, as a Markdown table."""

import argparse
import multiprocessing
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil

from app.cli.process import prepare_process
from app.settings import Settings
from benchmarks.catalogues import Grower
from benchmarks.peaks import peak_memory
from benchmarks.serving import new_settings
from benchmarks.timing import machine
from tests.support.servers import opened

INDEXES = ("vectors", "fields", "keypoints")
COLUMNS = ("Images", "Index", "On disk, MB", "Peak private MB", "Peak with mapped files, MB", "CPU seconds")


def build(settings: Settings, index: str) -> list[float]:
    """The figures of one build, in a new process. The peaks are of the whole process."""
    prepare_process()
    shutil.rmtree(settings.data / "index", ignore_errors=True)
    with opened(settings) as (collection, _), collection.database.reading() as db:
        indexes = collection.indexes
        builds = {
            "vectors": lambda: indexes.vectors.maintain(db, collection.head()),
            "fields": lambda: indexes.fields.maintain(db),
            "keypoints": lambda: indexes.keypoints.maintain(db, collection.catalogue(), tidy=False),
        }
        with peak_memory(psutil.Process()) as peak:
            started = time.thread_time()
            builds[index]()
            taken = time.thread_time() - started
    on_disk = sum(file.stat().st_size for file in settings.data.glob("index/*/*/*"))
    return [on_disk / 1e6, peak.private / 1e6, peak.resident / 1e6, taken]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed-images", type=Path, required=True)
    parser.add_argument("--images", type=int, nargs="+", default=[250_000, 1_000_000])
    parser.add_argument("--indexes", nargs="+", choices=INDEXES, default=INDEXES)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--folder", type=Path, help="keep the SQLite collection here, to use it again")
    arguments = parser.parse_args()
    print(f"On {machine()}\n\n| " + " | ".join(COLUMNS) + " |\n|" + " --- |" * len(COLUMNS), flush=True)
    with (
        new_settings(arguments.database, arguments.folder) as settings,
        opened(settings, declared=True) as (collection, _),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as processes,
    ):
        grower = Grower(collection, arguments.seed_images, arguments.indexes)
        for size in sorted(arguments.images):
            grower.grow_to(size)
            for index in arguments.indexes:
                figures = processes.submit(build, settings, index).result()
                cells = " | ".join(f"{figure:,.0f}" for figure in figures)
                print(f"| {size:,} | {index} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
