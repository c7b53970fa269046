"""Edits every image in PHOTOS, and counts the results that are grouped with their original.

Any other pair, among PHOTOS and OTHERS, is counted apart, so leave folders of true copies out of OTHERS.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import imagehash
import numpy as np
from PIL import Image

from benchmarks.duplicates.collection import add_in_place, scratch_collection
from benchmarks.duplicates.edits import COPIES, OTHER_PICTURES
from features.decode import decode

PHASH_BITS = (6, 10)
EDITS = COPIES | OTHER_PICTURES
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


def write_edits(photos: Sequence[Path], folder: Path) -> list[Path]:
    paths = []
    for number, path in enumerate(photos):
        with Image.open(path) as file:
            photo = file.convert("RGB")
        for name, edit in EDITS.items():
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


def run(photos: Path, others: list[Path], most: int | None, released: Path | None, pairs: bool) -> None:
    everything = files(photos)
    edited = [everything[n] for n in np.sort(np.random.default_rng(0).permutation(len(everything))[:most])]
    unedited = edited + [path for folder in others for path in files(folder) if path not in edited]
    with tempfile.TemporaryDirectory() as folder:
        paths = unedited + write_edits(edited, Path(folder))
        labels = {"Lookalike": our_labels(paths, Path(folder, "collection"))}
        if released:
            labels["0.1.0"] = released_labels(paths, released)
        hashes = np.array([phash(path) for path in paths], np.uint64)

    originals = np.arange(len(edited))[:, None]
    edits = np.arange(len(unedited), len(paths)).reshape(len(edited), len(EDITS))
    grouped = {method: (each[edits] == each[originals]).sum(axis=0) for method, each in labels.items()}
    other_pairs = {method: len(pairs_among(each[: len(unedited)])) for method, each in labels.items()}
    apart = np.concatenate([np.bitwise_count(hashes[:n] ^ hashes[n]) for n in range(len(unedited))])
    for bits in PHASH_BITS:
        grouped[f"pHash {bits}"] = (np.bitwise_count(hashes[edits] ^ hashes[originals]) <= bits).sum(axis=0)
        other_pairs[f"pHash {bits}"] = int((apart <= bits).sum())

    if pairs:
        for one, other in pairs_among(labels["Lookalike"][: len(unedited)]):
            print(paths[one], paths[other])
    found = {method: int(counts[: len(COPIES)].sum()) for method, counts in grouped.items()}
    false = {method: int(counts[len(COPIES) :].sum()) for method, counts in grouped.items()}
    rows = [[edit, *(counts[n] for counts in grouped.values())] for n, edit in enumerate(EDITS)]
    rows.insert(len(COPIES), [f"Copies found, of {len(edited) * len(COPIES)}", *found.values()])
    rows.append([f"Wrongly grouped, of {len(edited) * len(OTHER_PICTURES)}", *false.values()])
    rows.append([f"Other pairs, among {len(unedited)} images", *other_pairs.values()])
    for title, *cells in [["", *grouped], *rows]:
        print(f"{title:34}", *(f"{cell:>10}" for cell in cells))
    print(json.dumps({"found": found, "wrongly_grouped": false, "other_pairs": other_pairs}))
