"""The time of every route and command, by collection size and database, as Markdown tables."""

import argparse
import os
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import httpx

from app.settings import Settings
from benchmarks.commands import long_commands, quick_commands
from benchmarks.serving import Http, fill, new_settings
from benchmarks.timing import interleaved, machine, seconds
from tests.support.servers import ServerProcess

Rivals = dict[str, Callable[[int], object]]
Times = dict[str, float]

SEARCHES = (
    "/query?id={id}",
    "/tags",
    "/query?id={id}&where=weight%3C0.5",
    "/query?id={id}&group_by=product",
    "/query?id={id}&collapse=true",
    "/query?color=ff0000:0.7,0000ff:0.3",
    "/matches?id={id}",
    "/images",
)
"""Those whose first call after a start is timed too."""
OTHER_READS = (
    "/query?id={id}&tag=rare",
    "/query?id={id}&tag=common",
    "/query?id={id}&where=price%3C1",
    "/query?id={id}&where=price%3C99",
    "/query?id={id}&where=unheard-of-{id}=1",
    "/query?id={id}&contains=7.JPG",
    "/query?id={id}&k=1000",
    "/query?key=sku-7",
    "/query?id={real}&region=0,0,0.5,1",
    "/query?session={session}",
    "/sessions/{session}",
    "/images?tag=rare&order=newest",
    "/images?order=taken",
    "/facets?field=price",
    "/facets?field=product&tag=rare",
    "/images/{id}",
    "/images/{real}/file",
    "/images/{real}/preview",
    "/images/{id}/thumbnail",
    "/images/{id}/features",
    "/images/{real}/overlay/structure",
    "/classifiers",
    "/classifiers/mine",
    "/classifiers/mine/images/{id}",
    "/classifiers/mine/images?label=a",
    "/classifiers/buildings/images?label=building",
    "/tags/suggestions?name=taught",
    "/tags/doubts?name=taught",
    *(f"/{name}" for name in ("duplicates", "folders", "features", "models", "status", "access")),
    *(f"/{name}" for name in ("health", "metrics", "")),
)
BY_A_PICTURE = ("/query", "/matches", "/preview", "/classifiers/mine/classify")


def gets(call: Http, patterns: tuple[str, ...], size: int, **known: object) -> Rivals:
    def get(pattern: str, n: int) -> object:
        return call("GET", pattern.format(id=1 + n * 7919 % size, **known))

    return {f"GET {pattern.replace('%3C', '<')}": partial(get, pattern) for pattern in patterns}


def nearest(call: Http, image_id: int) -> list[int]:
    return [result["id"] for result in call.json("GET", f"/query?id={image_id}&k=100")["results"]]


def first_calls(call: Http, photos: list[bytes], size: int, start: int) -> Times:
    """On a server that has just become ready, how many times longer each first call takes than later ones."""
    marks = {"query_id": 1, "relevant": [2, 3, 4], "irrelevant": [5, 6]}
    reads = gets(call, SEARCHES, size) | {"POST /query": lambda n: call("POST", "/query", photos[n])}
    writes = {
        "POST /feedback": lambda _: call("POST", "/feedback", marks),
        "POST /images": lambda n: call("POST", "/images", photos[n] + b"start %d" % start),
    }
    call("GET", "/health")  # This opens the connection.
    ratios = {}
    for rivals in (reads, writes):
        first = {name: 1000 * seconds(partial(rival, 0)) for name, rival in rivals.items()}
        ratios |= {name: first[name] / later for name, later in interleaved(rivals, 5).items()}
    call("GET", "/duplicates")  # The next start would otherwise have these uploads still to prove.
    return ratios


def reading_routes(call: Http, photos: list[bytes], size: int) -> Rivals:
    real = call.json("POST", "/images", photos[0])["id"]
    shown = nearest(call, 1)
    marks = {"relevant": shown[:40], "irrelevant": shown[40:]}
    session = call.json("POST", "/feedback", marks | {"query_id": 1})["session_id"]
    call("POST", "/tags/suggestions?name=taught", marks)
    others = [image_id for image_id in range(2, 200) if image_id not in shown]
    call("PUT", "/classifiers/mine", {"examples": {"a": shown[:10], "b": others[:10]}})

    def post(path: str, n: int) -> object:
        return call("POST", path, photos[n])

    return (
        gets(call, SEARCHES + OTHER_READS, size, real=real, session=session)
        | {f"POST {path}": partial(post, path) for path in BY_A_PICTURE}
        | {"POST /images/export": lambda _: call("POST", "/images/export", {"ids": [real]})}
    )


def learning_routes(call: Http) -> Rivals:
    """In an order in which each finds what the one before made, as are the other routes that write."""
    made = {}
    shown = nearest(call, 2)
    marks = {"relevant": shown[:40], "irrelevant": shown[40:]}
    return {
        "POST /sessions": lambda _: made.update(call.json("POST", "/sessions?id=2")),
        "POST /feedback (100 marks)": lambda _: call(
            "POST", "/feedback", {"session_id": made["session_id"]} | marks
        ),
        "POST /sessions/{session}/save": lambda _: call(
            "POST", f"/sessions/{made['session_id']}/save", {"tag": "saved"}
        ),
        "POST /sessions/{session}/undo": lambda _: call("POST", f"/sessions/{made['session_id']}/undo"),
        "DELETE /sessions/{session}": lambda _: call("DELETE", f"/sessions/{made['session_id']}"),
        "POST /tags/suggestions": lambda n: call(
            "POST", "/tags/suggestions?name=saved", {"relevant": [shown[40 + n]]}
        ),
        "PATCH /tags": lambda _: call("PATCH", "/tags?name=saved", {"name": "renamed"}),
        "DELETE /tags": lambda _: call("DELETE", "/tags?name=renamed"),
        "PUT /classifiers/{name}": lambda n: call(
            "PUT", "/classifiers/new", {"examples": {"a": shown[n : n + 10], "b": shown[-10:]}}
        ),
        "GET /classifiers/new/images?label=a, its first": lambda _: call(
            "GET", "/classifiers/new/images?label=a"
        ),
        "DELETE /classifiers/{name}": lambda _: call("DELETE", "/classifiers/new"),
    }


def image_routes(call: Http, client: httpx.Client, photos: list[bytes]) -> Rivals:
    made, batch = {}, []
    shown = nearest(call, 2)

    def add_batch(n: int) -> None:
        files = [("file", (f"{n}", photo)) for photo in photos[-10:]]
        reply = client.post("/images/batch", files=files).raise_for_status()
        batch[:] = [item["image"]["id"] for item in reply.json()["results"]]

    return {
        "POST /images": lambda n: made.update(call.json("POST", "/images", photos[n] + b"%d" % n)),
        "GET /query?id={id}, after an upload": lambda n: call("GET", f"/query?id={1 + n}"),
        "GET /classifiers/mine/images?label=a, after an upload": lambda _: call(
            "GET", "/classifiers/mine/images?label=a"
        ),
        "PATCH /images/{id}": lambda n: call("PATCH", f"/images/{made['id']}", {"metadata": {"price": n}}),
        "GET /query?id={id}&where=weight<0.5, after a patch": lambda n: call(
            "GET", f"/query?id={51 + n}&where=weight%3C0.5"
        ),
        "DELETE /images/{id}": lambda _: call("DELETE", f"/images/{made['id']}"),
        "GET /query?id={id}, after a delete": lambda n: call("GET", f"/query?id={101 + n}"),
        "PATCH /images (100)": lambda n: call(
            "PATCH", "/images", [{"id": i, "metadata": {"n": n}} for i in shown]
        ),
        "POST /images/batch (10)": add_batch,
        "POST /images/merge": lambda _: call(
            "POST", "/images/merge", {"keep": batch[0], "remove": [batch[1]]}
        ),
        "POST /images/delete (9)": lambda _: call("POST", "/images/delete", {"ids": [batch[0], *batch[2:]]}),
    }


def slow_routes(call: Http) -> Rivals:
    """These change the catalogue or wait for a scan, and so are repeated less often."""
    [folder] = call.json("GET", "/folders")["folders"]
    vectors = [{"id": i, "values": [i % 7, i % 11, i % 13, 1]} for i in range(1, 101)]
    return {
        "PUT /features/{name}": lambda _: call("PUT", "/features/own", {"size": 4}),
        "PUT /features/{name}/values (100)": lambda _: call("PUT", "/features/own/values", vectors),
        "DELETE /features/{name}": lambda _: call("DELETE", "/features/own"),
        "PUT /model (no change)": lambda _: call("PUT", "/model", {"model": None}),
        "POST /folders/{id}/scan": lambda _: call("POST", f"/folders/{folder['id']}/scan"),
    }


def measure(settings: Settings, size: int, options: argparse.Namespace) -> tuple[Times, Times]:
    """The milliseconds of everything, and the ratios that have targets."""
    photos = [path.read_bytes() for path in sorted(options.seed_images.rglob("*.jpg"))[:100]]
    server, starts, firsts = ServerProcess(settings), [], defaultdict(list)
    try:
        for start in range(options.starts):
            server.kill()
            starts.append(1000 * seconds(server.start))
            for name, ratio in first_calls(Http(server), photos, size, start).items():
                firsts[name].append(ratio)
        times = {"lookalike serve, until /health": statistics.median(starts)}
        call = Http(server)
        times |= interleaved(reading_routes(call, photos, size), options.repeats)
        times |= interleaved(learning_routes(call), options.repeats)
        times |= interleaved(image_routes(call, server.client, photos), options.repeats)
        times |= quick_commands(settings, settings.data.parent, photos)
        times |= interleaved(slow_routes(Http(server)), 1)
    finally:
        server.kill()
    if size <= options.long_commands_up_to:
        times |= long_commands(settings, settings.data.parent)
    first_ratios = {f"first {name} ÷ a later one": statistics.median(each) for name, each in firsts.items()}
    return times, first_ratios | dict(comparisons(times))


def comparisons(times: Times) -> Iterator[tuple[str, float]]:
    for name, peer in (
        ("GET /classifiers/mine/images?label=a", "GET /query?id={id}"),
        ("GET /classifiers/mine/images?label=a, after an upload", "GET /query?id={id}, after an upload"),
        ("GET /classifiers/new/images?label=a, its first", "GET /query?id={id}"),
        ("GET /classifiers/buildings/images?label=building", "GET /query?id={id}"),
        ("lookalike verify", "a plain copy of the backup"),
        ("lookalike backup", "a plain copy of the backup"),
        ("lookalike restore (to SQLite)", "a plain copy of the backup"),
    ):
        if name in times:
            yield f"{name} ÷ {peer}", times[name] / times[peer]


def measure_size(size: int, options: argparse.Namespace) -> Iterator[tuple[str, tuple[Times, Times]]]:
    """The databases are filled side by side, and then timed one after the other."""
    with ExitStack() as stack:
        collections = {name: stack.enter_context(new_settings(name)) for name in options.databases}
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            list(pool.map(partial(fill, seed_images=options.seed_images, count=size), collections.values()))
        os.sync()  # The first commit would otherwise wait for all this to reach the disk.
        say(f"Filled {size:,} images.")
        for database, settings in collections.items():
            yield f"{database} {size:,}", measure(settings, size, options)
            say(f"Timed {database}.")


def say(news: str) -> None:
    print(time.strftime("%X"), news, file=sys.stderr)


def print_table(columns: dict[str, Times]) -> None:
    def cell(value: float | None) -> str:
        return "" if value is None else f"{value:,.{int(value < 100)}f}"

    print("\n| | " + " | ".join(columns) + " |\n| --- |" + " ---: |" * len(columns))
    for name in {name: None for column in columns.values() for name in column}:
        print(f"| `{name}` | " + " | ".join(cell(column.get(name)) for column in columns.values()) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed-images", type=Path, required=True, help="a folder with 100 JPEGs or more")
    parser.add_argument("--images", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument(
        "--databases", nargs="+", choices=["sqlite", "postgres"], default=["sqlite", "postgres"]
    )
    parser.add_argument("--repeats", type=int, default=15, help="of each route; at most 50")
    parser.add_argument("--starts", type=int, default=3, help="how often the first calls are timed")
    parser.add_argument(
        "--long-commands-up-to",
        type=int,
        default=100_000,
        help="the most images on which to time the commands that read or rewrite them all",
    )
    options = parser.parse_args()
    columns = {}
    try:
        for size in options.images:
            columns.update(measure_size(size, options))
    finally:  # What has been timed is not lost to a failure or an interruption.
        print(f"Median milliseconds, and then ratios, on {machine()}")
        print_table({name: times for name, (times, _) in columns.items()})
        print_table({name: ratios for name, (_, ratios) in columns.items()})


if __name__ == "__main__":
    main()
