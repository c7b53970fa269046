"""A round of a tag's suggestions beside a plain query, through HTTP. The last line is JSON."""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

from app import limits
from benchmarks.serving import Http, fill, new_settings
from benchmarks.timing import interleaved, machine, seconds
from tests.support.servers import ServerProcess

REPEATS = 30
EARLIER_MARKS = 80


def nearest(call: Http, image_id: int, count: int) -> list[int]:
    pages = (
        call.json("GET", f"/query?id={image_id}&offset={at}&k={min(limits.PAGE, count - at)}")["results"]
        for at in range(0, count, limits.PAGE)
    )
    return [result["id"] for page in pages for result in page]


def marks_of(ids: list[int]) -> dict[str, list[int]]:
    return {"relevant": ids[0::2], "irrelevant": ids[1::2]}


def small_tags(call: Http, size: int) -> dict[str, float]:
    """Each timed round brings a page of marks to a tag, or to a session, that has 80 already."""
    queries = [1 + n * 7919 % size for n in range(REPEATS + 1)]
    sessions, pages = [], []
    for n, query in enumerate(queries):
        marks = marks_of(nearest(call, query, EARLIER_MARKS))
        suggested = call.json("POST", f"/tags/suggestions?name=t{n}", marks)["results"]
        pages.append(marks_of([result["id"] for result in suggested if result["id"] != query]))
        sessions.append(call.json("POST", "/feedback", {"query_id": query} | marks)["session_id"])
    return interleaved(
        {
            "query_ms": lambda n: call("GET", f"/query?id={queries[n]}"),
            "feedback_ms": lambda n: call("POST", "/feedback", {"session_id": sessions[n]} | pages[n]),
            "round_ms": lambda n: call("POST", f"/tags/suggestions?name=t{n}", pages[n]),
            "filtered_ms": lambda n: call("GET", f"/tags/suggestions?name=t{n}&where=price%3C50"),
            "doubts_ms": lambda n: call("GET", f"/tags/doubts?name=t{n}"),
        },
        REPEATS,
    )


def large_tag(call: Http, members: int) -> dict[str, float]:
    ids, path = nearest(call, 1, members), "/tags/suggestions?name=large"
    for at in range(0, members, limits.MARKS):
        page = call.json("POST", path, {"relevant": ids[at : at + limits.MARKS]})

    def next_round(_: int) -> None:
        page.update(call.json("POST", path, marks_of([result["id"] for result in page["results"]])))

    times = interleaved({"large_round_ms": next_round}, REPEATS)
    times |= interleaved({"large_doubts_ms": lambda _: call("GET", "/tags/doubts?name=large")}, 3)
    rename = partial(call, "PATCH", "/tags?name=large", {"name": "renamed"})
    return times | {"large_rename_ms": 1000 * seconds(rename)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed-images", type=Path, required=True)
    parser.add_argument("--images", type=int, default=1_000_000)
    parser.add_argument("--large-tag", type=int, default=50_000)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--folder", type=Path, help="keep the SQLite collection here, to use it again")
    arguments = parser.parse_args()
    print(machine(), file=sys.stderr)
    with new_settings(arguments.database, arguments.folder) as settings:
        fill(settings, arguments.seed_images, arguments.images)
        with ServerProcess(settings) as server:
            call = Http(server)
            times = small_tags(call, arguments.images)
            times |= large_tag(call, min(arguments.large_tag, arguments.images // 2))
    times["round_in_queries"] = times["round_ms"] / times["query_ms"]
    print(json.dumps({"images": arguments.images} | {key: round(value, 2) for key, value in times.items()}))


if __name__ == "__main__":
    main()
