"""Edits every image in PHOTOS, and counts the results that are grouped with their original.

Any other pair, among PHOTOS and OTHERS, is counted apart, so leave folders of true copies out of OTHERS.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

import imagehash
import numpy as np
from PIL import Image

from benchmarks.duplicates.collection import add_in_place, scratch_collection
from benchmarks.duplicates.edits import COPIES, OTHER_PICTURES, Edit
from features.decode import decode

PHASH_BITS = (6, 10)
RELEASED = """
import json, sys, numpy, pathlib
from features.decode import decode
from features.fingerprint import fingerprint
from features.frame import Frame
from retrieval.duplicates import Duplicates

prints = [fingerprint(Frame(decode(pathlib.Path(path).read_bytes()).rgb)) for path in json.load(sys.stdin)]
ids = numpy.arange(len(prints))
print(Duplicates(ids, numpy.array(prints)).labels(ids).tolist())
"""


def files(folder: Path) -> list[Path]:
    return sorted(path.absolute() for path in folder.rglob("*") if path.is_file())


def write_edits(photos: Sequence[Path], edits: dict[str, Edit], folder: Path) -> list[Path]:
    paths = []
    for number, path in enumerate(photos):
        with Image.open(path) as file:
            photo = file.convert("RGB")
        for name, edit in edits.items():
            paths.append(folder / f"{number} {name}")
            paths[-1].write_bytes(edit(photo))
    return paths


def our_labels(paths: Sequence[Path], folder: Path) -> np.ndarray:
    with scratch_collection(folder) as scratch:
        ids = np.array(add_in_place(scratch, paths))
        with scratch.collection.view() as view:
            return view.indexes.duplicates.at(view.db, view.head).labels(ids)


def released_labels(paths: Sequence[Path], checkout: Path) -> np.ndarray:
    listed = json.dumps([str(path) for path in paths])
    return np.array(
        json.loads(
            subprocess.check_output([sys.executable, "-c", RELEASED], input=listed, cwd=checkout, text=True)
        )
    )


def phash(path: Path) -> int:
    return int(str(imagehash.phash(Image.fromarray(decode(path.read_bytes()).rgb))), 16)


def pairs_among(labels: np.ndarray) -> list[tuple[int, int]]:
    shared, counts = np.unique(labels, return_counts=True)
    return [pair for label in shared[counts > 1] for pair in combinations(np.flatnonzero(labels == label), 2)]


def measure(
    edited: list[Path], others: list[Path], edits: dict[str, Edit], released: Path | None
) -> tuple[dict[str, np.ndarray], dict[str, list[tuple[int, int]]]]:
    """By method, how many results of each edit are grouped with their originals, and the other pairs."""
    unedited = edited + others
    with tempfile.TemporaryDirectory() as folder:
        paths = unedited + write_edits(edited, edits, Path(folder))
        labels = {"Lookalike": our_labels(paths, Path(folder, "collection"))}
        if released:
            labels["0.1.0"] = released_labels(paths, released)
        hashes = np.array([phash(path) for path in paths], np.uint64)

    originals = np.arange(len(edited))[:, None]
    results = np.arange(len(unedited), len(paths)).reshape(len(edited), len(edits))
    grouped = {method: (each[results] == each[originals]).sum(axis=0) for method, each in labels.items()}
    pairs = {method: pairs_among(each[: len(unedited)]) for method, each in labels.items()}
    for bits in PHASH_BITS:
        grouped[f"pHash {bits}"] = (np.bitwise_count(hashes[results] ^ hashes[originals]) <= bits).sum(axis=0)
        pairs[f"pHash {bits}"] = [
            (earlier, later)
            for later in range(len(unedited))
            for earlier in np.flatnonzero(np.bitwise_count(hashes[:later] ^ hashes[later]) <= bits)
        ]
    return grouped, pairs


def print_row(title: str, cells: Iterable[object]) -> None:
    print(f"{title:34}", *(f"{cell:>10}" for cell in cells), flush=True)


def print_edits(edits: dict[str, Edit], grouped: dict[str, np.ndarray], title: str) -> None:
    print_row("", grouped)
    for number, name in enumerate(edits):
        print_row(name, (counts[number] for counts in grouped.values()))
    print_row(title, (counts.sum() for counts in grouped.values()))


def run(photos: Path, others: list[Path], most: int | None, released: Path | None, pairs: bool) -> None:
    everything = files(photos)
    edited = [everything[n] for n in np.sort(np.random.default_rng(0).permutation(len(everything))[:most])]
    rest = [path for folder in others for path in files(folder) if path not in edited]
    unedited = edited + rest

    found, other_pairs = measure(edited, rest, COPIES, released)
    print_edits(COPIES, found, f"Copies found, of {len(edited) * len(COPIES)}")
    print_row(f"Other pairs, among {len(unedited)} images", map(len, other_pairs.values()))
    if pairs:
        for one, other in other_pairs["Lookalike"]:
            print(unedited[one], unedited[other])
    # These get a collection of their own, since a small copy is as much a copy of them as of its original.
    false, _ = measure(edited, [], OTHER_PICTURES, released)
    print_edits(OTHER_PICTURES, false, f"Wrongly grouped, of {len(edited) * len(OTHER_PICTURES)}")
