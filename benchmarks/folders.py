"""The cost of scanning a large folder in which nothing has changed, and how soon a change is searchable.

    python -m benchmarks.folders [--files 100000]

The folder's files are tiny, and their images are written straight to the database. An unchanged scan opens no file.
"""

import argparse
import hashlib
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from app.cli.process import prepare_process
from app.services.collection import Collection
from app.services.ingest.walking import look_at
from app.settings import Settings
from app.store import sources
from app.store.database import batches
from app.store.sources import Source
from benchmarks.timing import machine
from features.extract import Description
from tests.support import bulk
from tests.support.chores import add_paths
from tests.support.pictures import photo
from tests.support.servers import ServerProcess, eventually, flags, lookalike, opened

FILES_IN_A_FOLDER = 200
REPEATS = 5


def fill(collection: Collection, description: Description, root: Path, count: int) -> None:
    ranked = [feature.name for feature in bulk.descriptors_of(collection)]
    for numbers in batches(range(count), 10_000):
        names = [f"{number // FILES_IN_A_FOLDER}/IMG_{number}.jpg" for number in numbers]
        for name in names:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(name)
        labels = [{"name": name, "path": bytes(root / name)} for name in names]
        values = {name: [description.values[name].data] * len(names) for name in ranked}
        ids = bulk.insert_images(collection, values, [b""], labels)
        rows = []
        for name, image_id in zip(names, ids, strict=True):
            found, sha256 = look_at(bytes(root / name)), hashlib.sha256(b"%d" % image_id).hexdigest()
            rows.append(Source(found.path, sha256, name, image_id, None, "present", found.stamp))
        with collection.database.writing() as db:
            sources.put(db, rows)


def median_cost(clock: Callable[[], float], work: Callable[[int], object]) -> float:
    costs = []
    for repeat in range(REPEATS):
        began = clock()
        work(repeat)
        costs.append(clock() - began)
    return statistics.median(costs)


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_scans(settings: Settings, root: Path, count: int) -> None:
    with opened(settings, declared=True) as command:
        features = command.collection.catalogue().computed
        fill(command.collection, command.runtime.extractor.describe(photo(0), features), root, count)

        def scan(_: int) -> None:
            assert +add_paths(command, [root], in_place=True).counts == {"known": count}

        print(f"An unchanged scan: {median_cost(time.process_time, scan):.2f} s of CPU")
    whole = median_cost(cpu_of_children, lambda _: lookalike("add", root, "--in-place", *flags(settings)))
    print(f"The same as a command, with its start: {whole:.2f} s of CPU")


def measure_watching(settings: Settings, root: Path) -> None:
    with ServerProcess(settings) as server:
        service, process = server.client, psutil.Process(server.process.pid)
        eventually(lambda: service.post("/folders/1/scan").status_code == 200)

        def until_searchable(seed: int, name: str) -> None:
            address = f"/images?sha256={hashlib.sha256(photo(seed)).hexdigest()}"
            while [image["name"] for image in service.call("GET", address)["images"]] != [name]:
                time.sleep(0.05)

        def write(seed: int, name: str) -> None:
            (root / name).write_bytes(photo(seed))
            until_searchable(seed, name)

        def move(repeat: int) -> None:
            (root / f"0/new{repeat}.jpg").rename(root / f"moved{repeat}.jpg")
            until_searchable(20 + repeat, f"moved{repeat}.jpg")

        changes: dict[str, Callable[[int], None]] = {
            "new": lambda repeat: write(10 + repeat, f"0/new{repeat}.jpg"),
            "changed": lambda repeat: write(20 + repeat, f"0/new{repeat}.jpg"),
            "moved": move,
        }
        for kind, change in changes.items():
            print(f"A {kind} file is searchable after {median_cost(time.perf_counter, change):.1f} s")
        idle = median_cost(lambda: sum(process.cpu_times()[:2]), lambda _: time.sleep(2)) / 2
        print(f"The idle service takes {idle:.1%} of a core")


def main() -> None:
    prepare_process()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    count = parser.parse_args().files
    print(f"{count} files, on {machine()}. Each figure is the median of {REPEATS}.")
    with tempfile.TemporaryDirectory() as scratch:
        settings, root = Settings(data=Path(scratch, "data")), Path(scratch).resolve() / "photos"
        measure_scans(settings, root, count)
        measure_watching(settings, root)


if __name__ == "__main__":
    main()
