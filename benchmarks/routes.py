"""The time of every route and command, by collection size and database, as a Markdown table."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx

from app.settings import Settings
from benchmarks.serving import Http, fill, new_settings
from benchmarks.timing import interleaved, machine, seconds
from tests.support.servers import ServerProcess, flags, lookalike

REPEATS = 40
Rivals = dict[str, Callable[[int], object]]


def first_calls(call: Http) -> dict[str, float]:
    """On a server that has just become ready. A plain query comes first, to open the connection."""
    paths = ("/query?id=1", "/tags", "/query?id=1&where=weight%3C0.5", "/query?id=1&group_by=product")
    return {
        f"GET {path.replace('%3C', '<')}, first after a start": 1000 * seconds(partial(call, "GET", path))
        for path in paths
    }


def reading_routes(call: Http, photos: list[bytes], real: int, size: int) -> Rivals:
    def some(n: int) -> int:
        return 1 + n * 7919 % size

    def get(pattern: str) -> Callable[[int], object]:
        return lambda n: call("GET", pattern.format(id=some(n), real=real, session=session))

    shown = [result["id"] for result in call.json("GET", "/query?id=1&k=100")["results"]]
    marks = {"query_id": 1, "relevant": shown[:40], "irrelevant": shown[40:]}
    session = call.json("POST", "/feedback", marks)["session_id"]
    call(
        "PUT",
        "/classifiers/mine",
        {"examples": {"a": shown[:10], "b": [some(n) for n in range(1, 30) if some(n) not in shown][:10]}},
    )
    patterns = [
        "/query?id={id}",
        "/query?id={id}&tag=rare",
        "/query?id={id}&tag=common",
        "/query?id={id}&where=price%3C1",
        "/query?id={id}&where=price%3C99",
        "/query?id={id}&where=weight%3C0.5",
        "/query?id={id}&where=unheard-of-{id}=1",
        "/query?id={id}&contains=7.JPG",
        "/query?id={id}&group_by=product",
        "/query?id={id}&collapse=true",
        "/query?id={id}&k=1000",
        "/query?key=sku-7",
        "/query?color=ff0000:0.7,0000ff:0.3",
        "/query?id={real}&region=0,0,0.5,1",
        "/query?session={session}",
        "/sessions/{session}",
        "/images",
        "/images?tag=rare&order=newest",
        "/images?order=taken",
        "/facets?field=price",
        "/facets?field=product&tag=rare",
        "/images/{id}",
        "/images/{real}/file",
        "/images/{id}/thumbnail",
        "/images/{id}/features",
        "/images/{real}/overlay/structure",
        "/classifiers",
        "/classifiers/mine/images/{id}",
        "/classifiers/mine/images?label=a",
        "/classifiers/buildings/images?label=building",
        *(f"/{name}" for name in ("duplicates", "tags", "features", "status", "health", "metrics", "")),
    ]
    return {f"GET {pattern.replace('%3C', '<')}": get(pattern) for pattern in patterns} | {
        "POST /query": lambda n: call("POST", "/query", photos[n]),
        "POST /classifiers/mine/classify": lambda n: call("POST", "/classifiers/mine/classify", photos[n]),
    }


def writing_routes(call: Http, client: httpx.Client, photos: list[bytes]) -> Rivals:
    """In an order in which each finds what the one before made."""
    made = {}
    shown = [result["id"] for result in call.json("GET", "/query?id=2&k=100")["results"]]
    marks = {"relevant": shown[:40], "irrelevant": shown[40:]}
    return {
        "POST /sessions": lambda _: made.update(call.json("POST", "/sessions?id=2")),
        "POST /feedback (100 marks)": lambda _: call(
            "POST", "/feedback", {"session_id": made["session_id"]} | marks
        ),
        "POST /sessions/{session}/undo": lambda _: call("POST", f"/sessions/{made['session_id']}/undo"),
        "DELETE /sessions/{session}": lambda _: call("DELETE", f"/sessions/{made['session_id']}"),
        "POST /images": lambda n: made.update(call.json("POST", "/images", photos[n] + b"%d" % n)),
        "GET /query?id={id}, after an upload": lambda n: call("GET", f"/query?id={1 + n}"),
        "PATCH /images/{id}": lambda n: call("PATCH", f"/images/{made['id']}", {"metadata": {"price": n}}),
        "GET /query?id={id}&where=weight<0.5, after a patch": lambda n: call(
            "GET", f"/query?id={51 + n}&where=weight%3C0.5"
        ),
        "DELETE /images/{id}": lambda _: call("DELETE", f"/images/{made['id']}"),
        "GET /query?id={id}, after a delete": lambda n: call("GET", f"/query?id={101 + n}"),
        "PATCH /images (100)": lambda n: call(
            "PATCH", "/images", [{"id": i, "metadata": {"n": n}} for i in shown]
        ),
        "PUT /classifiers/{name}": lambda n: call(
            "PUT", "/classifiers/new", {"examples": {"a": shown[n : n + 10], "b": shown[-10:]}}
        ),
        "DELETE /classifiers/{name}": lambda _: call("DELETE", "/classifiers/new"),
        "POST /images/batch (10)": lambda n: client.post(
            "/images/batch", files=[("file", (f"{n}", photo)) for photo in photos[:10]]
        ).raise_for_status(),
    }


def commands(settings: Settings, folder: Path, photos: list[bytes]) -> dict[str, float]:
    def run(*arguments: object) -> Callable[..., object]:
        return lambda *_: lookalike(*arguments, *flags(settings), check=arguments[0] != "verify")

    (folder / "photos").mkdir()
    for n, photo in enumerate(photos):
        (folder / f"photos/{n}.jpg").write_bytes(photo)
    once = {
        f"lookalike add ({len(photos)} new)": run("add", folder / "photos"),
        "lookalike duplicates": run("duplicates"),
        "lookalike export": run("export", folder / "all.npz"),
        "lookalike verify": run("verify"),
        "lookalike backup": run("backup", folder / "all.zip"),
        "lookalike restore (to SQLite)": partial(
            lookalike, "restore", folder / "all.zip", "--data", folder / "restored"
        ),
    }
    times = {name: 1000 * seconds(command) for name, command in once.items()}
    quick: Rivals = {
        "lookalike --help": lambda _: lookalike("--help"),
        f"lookalike add ({len(photos)} known)": run("add", folder / "photos"),
        "lookalike search ID": run("search", 1),
        "lookalike search ID --where": run("search", 1, "--where", "weight<0.5"),
        "lookalike search FILE": run("search", folder / "photos/0.jpg"),
    }
    return interleaved(quick, 1) | times


def measure(database: str, size: int, seed_images: Path, with_commands: bool) -> dict[str, float]:
    photos = [path.read_bytes() for path in sorted(seed_images.rglob("*.jpg"))[:100]]
    with tempfile.TemporaryDirectory() as name, new_settings(database, Path(name)) as settings:
        fill(settings, seed_images, size)
        with ServerProcess(settings) as server:
            call = Http(server)
            times = first_calls(call)
            real = call.json("POST", "/images", photos[0])["id"]
            times |= interleaved(reading_routes(call, photos, real, size), REPEATS)
            times |= interleaved(writing_routes(call, server.client, photos), REPEATS)
            return times | (commands(settings, Path(name), photos) if with_commands else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed-images", type=Path, required=True, help="a folder with 100 JPEGs or more")
    parser.add_argument("--images", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument(
        "--databases", nargs="+", choices=["sqlite", "postgres"], default=["sqlite", "postgres"]
    )
    parser.add_argument("--commands", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    columns = {
        f"{database} {size:,}": measure(database, size, arguments.seed_images, arguments.commands)
        for database in arguments.databases
        for size in arguments.images
    }
    print(f"Median milliseconds, on {machine()}\n")
    print("| | " + " | ".join(columns) + " |\n| --- |" + " ---: |" * len(columns))
    for name in next(iter(columns.values())):
        cells = (f"{times[name]:,.{int(times[name] < 100)}f}" for times in columns.values())
        print(f"| `{name}` | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
