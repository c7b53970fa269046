"""What a range or a grouping adds to a query, with and without HTTP, as a Markdown table."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from app.services.search.pipeline import run_search
from app.services.search.request import Search
from app.settings import Settings
from benchmarks.serving import Http, fill, new_settings
from benchmarks.timing import interleaved, machine
from tests.support.servers import ServerProcess, opened

REPEATS = 100
PLAIN = "Plain"
OPTIONS: dict[str, dict[str, Any]] = {
    PLAIN: {},
    **{
        f"A range that passes {percent:g}%": {"where": [f"weight<{percent / 100}"]}
        for percent in (0.01, 0.1, 1, 10, 50, 99)
    },
    "Grouped, three images to a value": {"group_by": "product"},
    "Grouped, all values different": {"group_by": "weight"},
}
COLUMNS = ("Query", "The mask, ms", "The search, ms", "Ratio", "Through HTTP, ms", "Ratio")
Times = dict[str, float]


def timed(query: Callable[[dict[str, Any], int], object], size: int) -> Times:
    """Every call has an image of its own, since a repeat would find its rows in the processor's cache."""

    def rival(place: int, options: dict[str, Any], n: int) -> None:
        query(options, 1 + (n * len(OPTIONS) + place) * 7919 % size)

    rivals = {name: partial(rival, place, OPTIONS[name]) for place, name in enumerate(OPTIONS)}
    return interleaved(rivals, REPEATS)


def in_process(settings: Settings, size: int) -> tuple[Times, Times]:
    with opened(settings) as (collection, runtime), collection.view() as view:
        masks = timed(lambda options, _: view.allowed(Search(id=[1], **options)), size)
        searches = timed(
            lambda options, image_id: run_search(view, runtime.extractor, Search(id=[image_id], **options)),
            size,
        )
    return masks, searches


def through_http(settings: Settings, size: int) -> Times:
    with ServerProcess(settings) as server:
        call = Http(server)
        return timed(
            lambda options, image_id: call("GET", f"/query?id={image_id}&{urlencode(options, doseq=True)}"),
            size,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed-images", type=Path, required=True)
    parser.add_argument("--images", type=int, default=1_000_000)
    parser.add_argument("--folder", type=Path, help="keep the collection here, to use it again")
    arguments = parser.parse_args()
    with new_settings("sqlite", arguments.folder) as settings:
        fill(settings, arguments.seed_images, arguments.images)
        masks, searches = in_process(settings, arguments.images)
        requests = through_http(settings, arguments.images)
    print(f"Medians at {arguments.images:,} images, on {machine()}\n")
    print("| " + " | ".join(COLUMNS) + " |\n|" + " --- |" * len(COLUMNS))
    for name in OPTIONS:
        figures = [masks[name]]
        for times in (searches, requests):
            figures += times[name], times[name] / times[PLAIN]
        print(f"| {name} | " + " | ".join(f"{figure:.2f}" for figure in figures) + " |")


if __name__ == "__main__":
    main()
