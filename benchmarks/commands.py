"""The time of each command, for `benchmarks.routes`."""

import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from app.settings import Settings
from benchmarks.timing import interleaved, seconds
from tests.support.servers import flags, lookalike

REPEATS = 3
FEED_ROWS = 10
SUPPLIED_VECTORS = 1000


def quick_commands(settings: Settings, folder: Path, photos: list[bytes]) -> dict[str, float]:
    """Those that work on a few images. They leave the folder `photos` in the collection."""
    run = partial(_command, settings)
    _write_inputs(folder, photos)
    once = {
        f"lookalike add ({len(photos)} new)": run("add", folder / "photos", "--in-place"),
        f"lookalike sync ({FEED_ROWS} new)": run("sync", folder / "feed.csv"),
        "lookalike duplicates": run("duplicates"),
        "lookalike backfill (nothing due)": run("backfill"),
        f"lookalike add ({len(photos)} known)": run("add", folder / "photos", "--in-place"),
        "lookalike search ID --where": run("search", 1, "--where", "weight<0.5"),
        "lookalike search FILE": run("search", folder / "photos/0.jpg"),
        "lookalike match FILE": run("match", folder / "photos/0.jpg"),
    }
    times = {name: 1000 * seconds(command) for name, command in once.items()}
    repeated = {"lookalike --help": lambda _: lookalike("--help"), "lookalike search ID": run("search", 1)}
    return interleaved(repeated, REPEATS) | times


def long_commands(settings: Settings, folder: Path) -> dict[str, float]:
    """Those that read or rewrite the whole collection, and a plain copy of the backup to compare them with."""
    run, backup = partial(_command, settings), folder / "all.zip"
    once = {
        "lookalike export": run("export", folder / "all.npz"),
        # It rightly finds that the grown images lack their originals.
        "lookalike verify": partial(lookalike, "verify", *flags(settings), check=False),
        "lookalike backup": run("backup", backup),
        "lookalike restore (to SQLite)": partial(lookalike, "restore", backup, "--data", folder / "restored"),
        "a plain copy of the backup": partial(_copy_durably, backup, folder / "copy.zip"),
        f"lookalike vectors ({SUPPLIED_VECTORS})": run("vectors", "loaded", folder / "vectors.npz"),
        "lookalike remove ID": run("remove", 7),
    }
    return {name: 1000 * seconds(command) for name, command in once.items()}


def _command(settings: Settings, *arguments: object) -> Callable[..., object]:
    return lambda *_: lookalike(*arguments, *flags(settings))


def _write_inputs(folder: Path, photos: list[bytes]) -> None:
    (folder / "photos").mkdir()
    for n, photo in enumerate(photos):
        (folder / f"photos/{n}.jpg").write_bytes(photo)
    rows = (f"fed-{n},photos/{n}.jpg\n" for n in range(FEED_ROWS))
    (folder / "feed.csv").write_text("key,file\n" + "".join(rows))
    vectors = np.random.default_rng(0).normal(size=(SUPPLIED_VECTORS, 64))
    np.savez(folder / "vectors.npz", ids=1 + np.arange(len(vectors)), values=vectors)


def _copy_durably(source: Path, target: Path) -> None:
    with source.open("rb") as reading, target.open("wb") as writing:
        shutil.copyfileobj(reading, writing, 1 << 20)
        writing.flush()
        os.fsync(writing.fileno())
