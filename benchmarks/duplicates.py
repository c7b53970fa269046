"""Near-duplicate detection beside pHash: python -m benchmarks.duplicates PHOTOS OTHERS...

Every image in PHOTOS is copied with each edit. A copy is found if it is grouped with its original. Any
other pair, among PHOTOS and OTHERS, counts as false, so leave folders of true copies out of OTHERS.
"""

import argparse
import io
import json
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import imagehash
import numpy as np
from PIL import Image, ImageEnhance

from features.decode import decode
from features.fingerprint import fingerprint
from features.frame import Frame
from retrieval.duplicates.groups import Duplicates

PHASH_BITS = (4, 6, 8, 10)


def encoded(image: Image.Image, format: str = "JPEG", quality: int = 85) -> bytes:
    file = io.BytesIO()
    image.save(file, format, quality=quality)
    return file.getvalue()


def trimmed(image: Image.Image, left: float, top: float, right: float, bottom: float) -> bytes:
    width, height = image.size
    return encoded(image.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height)))


EDITS: dict[str, Callable[[Image.Image], bytes]] = {
    "half size": lambda image: encoded(image.reduce(2)),
    "160 pixels wide": lambda image: encoded(image.resize((160, 160 * image.height // image.width))),
    "JPEG quality 20": lambda image: encoded(image, quality=20),
    "WebP quality 50": lambda image: encoded(image.reduce(1 + image.width // 1500), "WEBP", 50),
    "20% brighter": lambda image: encoded(ImageEnhance.Brightness(image).enhance(1.2)),
    "40% brighter": lambda image: encoded(ImageEnhance.Brightness(image).enhance(1.4)),
    "2% off each side": lambda image: trimmed(image, 0.02, 0.02, 0.02, 0.02),
    "5% off each side": lambda image: trimmed(image, 0.05, 0.05, 0.05, 0.05),
    "5% off the right": lambda image: trimmed(image, 0, 0, 0.05, 0),
    "5% off two sides": lambda image: trimmed(image, 0.05, 0, 0, 0.05),
}


def describe(data: bytes) -> tuple[np.ndarray, int]:
    rgb = decode(data).rgb
    return fingerprint(Frame(rgb)), int(str(imagehash.phash(Image.fromarray(rgb))), 16)


def files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("others", type=Path, nargs="*")
    parser.add_argument("--pairs", action="store_true", help="name the pairs counted against Lookalike")
    arguments = parser.parse_args()
    photos = files(arguments.photos)
    paths = photos + [path for folder in arguments.others for path in files(folder)]

    described = [describe(path.read_bytes()) for path in paths]
    for path in photos:
        with Image.open(path) as image:
            described += [describe(edit(image.convert("RGB"))) for edit in EDITS.values()]
    prints = np.array([print for print, _ in described])
    hashes = np.array([hash for _, hash in described], np.uint64)
    ids = np.arange(len(described))
    originals = ids[: len(photos), None]
    copies = ids[len(paths) :].reshape(len(photos), len(EDITS))

    duplicates = Duplicates(ids, prints)
    labels = duplicates.labels(ids)
    pairs = [pair for group in duplicates.groups() for pair in combinations(group[group < len(paths)], 2)]
    found = {"Lookalike": labels[copies] == labels[originals]}
    false = {"Lookalike": len(pairs)}
    apart = np.concatenate([np.bitwise_count(hashes[:n] ^ hashes[n]) for n in range(len(paths))])
    for bits in PHASH_BITS:
        found[f"pHash ≤ {bits}"] = np.bitwise_count(hashes[copies] ^ hashes[originals]) <= bits
        false[f"pHash ≤ {bits}"] = int((apart <= bits).sum())

    if arguments.pairs:
        for a, b in pairs:
            print(paths[a], paths[b])
    totals = {method: int(hits.sum()) for method, hits in found.items()}
    rows = [[edit, *(hits[:, n].sum() for hits in found.values())] for n, edit in enumerate(EDITS)]
    rows.append([f"Copies found, of {copies.size}", *totals.values()])
    rows.append([f"False pairs, among {len(paths)} images", *false.values()])
    for title, *cells in [["", *found], *rows]:
        print(f"{title:34}", *(f"{cell:>10}" for cell in cells))
    print(json.dumps({"copies": copies.size, "found": totals, "false_pairs": false}))


if __name__ == "__main__":
    main()
