"""Uploads of camera photos, beside Pillow merely decoding them on every core. Prints JSON."""

import argparse
import io
import json
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice, permutations
from pathlib import Path

from PIL import Image

from app.cli.process import prepare_process
from app.settings import cores
from benchmarks.serving import Http, new_settings
from benchmarks.timing import seconds
from tests.support.pictures import encode
from tests.support.servers import ServerProcess

ROUNDS, BATCH = 5, 40


def different_photos(folder: Path) -> Iterator[bytes]:
    """Each is half one photo and half another. Copies of one photo would time the proofs of duplicates."""
    photos = [Image.open(path).convert("RGB") for path in sorted(folder.iterdir())]
    for one, other in permutations(photos, 2):
        halves = one.copy()
        halves.paste(other.resize((one.width // 2, one.height), Image.Resampling.NEAREST))
        yield encode(halves, "JPEG", quality=90)


def seconds_for(work: Callable[[bytes], object], batch: list[bytes], threads: int) -> float:
    with ThreadPoolExecutor(threads) as pool:
        return seconds(lambda: list(pool.map(work, batch)))


def decode(data: bytes) -> None:
    Image.open(io.BytesIO(data)).load()


def one_round(server: ServerProcess, batch: list[bytes]) -> dict[str, float]:
    """It ends when the service is idle again, so that its background work never slows Pillow."""
    decoding = seconds_for(decode, batch, cores())
    uploading = seconds_for(lambda data: Http(server)("POST", "/images", data), batch, 2 * cores())
    proving = seconds(partial(Http(server), "GET", "/duplicates"))
    return {
        "pillow_per_second": len(batch) / decoding,
        "uploads_per_second": len(batch) / uploading,
        "with_proofs_per_second": len(batch) / (uploading + proving),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of 15 photos or more")
    photos = different_photos(parser.parse_args().photos)
    prepare_process()  # Pillow gets the allocator's settings that the service has.
    with new_settings("sqlite") as settings, ServerProcess(settings) as server:
        rounds = [one_round(server, list(islice(photos, BATCH))) for _ in range(ROUNDS)]
    print(
        json.dumps({name: round(statistics.median(each[name] for each in rounds), 1) for name in rounds[0]})
    )


if __name__ == "__main__":
    main()
