"""The processor time of a proof and of a listing, while a flood of one scene grows in four equal parts.

The last pictures of each part are added and proved. The others only make the crowd, so they are stored with their
real fingerprints and with the group that a proof would give them.
"""

import hashlib
import json
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from app.runtime.jobs import in_parallel
from app.services.images.duplicates import GroupListing, list_groups
from app.settings import cores
from app.store import copies
from app.store.database import batches
from benchmarks.duplicates.collection import add_in_place, scratch_collection
from features.descriptor import Pixels
from features.fingerprint import FINGERPRINT, fingerprint
from features.frame import Frame
from tests.support.bulk import insert_images
from tests.support.copies import jpeg, real_photo
from tests.support.pictures import encode
from tests.support.servers import Opened

PARTS = 4
WIDTH, HEIGHT = 384, 256
"""A picture of this size is its own thumbnail, so the crowd needs no files."""
SCENE = real_photo("rocket").resize((WIDTH, HEIGHT))
SCENE_PIXELS = np.asarray(SCENE)
SCENE_FINGERPRINT = fingerprint(Frame(SCENE_PIXELS))
SCENE_FILE = jpeg(SCENE)
NOISE = np.random.default_rng(0).normal(128, 2, (4 * HEIGHT, 4 * WIDTH, 1)).astype(np.uint8).repeat(3, axis=2)
WHITE = (255, 255, 255)


class Picture(NamedTuple):
    file: bytes
    fingerprint: bytes


class Flood(NamedTuple):
    name: str
    picture: Callable[[int], Picture]
    is_one_group: bool


def webcam_pixels(number: int) -> Pixels:
    """One scene in drifting light, with sensor noise and a clock. Someone walks through one frame in three."""
    rng = np.random.default_rng(number)
    top, left = rng.integers(3 * HEIGHT), rng.integers(3 * WIDTH)
    light = 1 + 0.2 * np.sin(number / 500)
    frame = cv2.addWeighted(SCENE_PIXELS, light, NOISE[top : top + HEIGHT, left : left + WIDTH], 1, -128)
    if number % 3 == 0:
        walker = int(rng.integers(WIDTH)), int(rng.integers(170, 240))
        cv2.ellipse(frame, walker, (5, 14), 0, 0, 360, WHITE, cv2.FILLED)
    clock = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(1.7e9 + 10 * number))
    return cv2.putText(frame, clock, (6, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.45, WHITE)


def webcam_frame(number: int) -> Picture:
    pixels = webcam_pixels(number)
    return Picture(jpeg(Image.fromarray(pixels), 80), fingerprint(Frame(pixels)))


def identical_copy(_: int) -> Picture:
    return Picture(SCENE_FILE, SCENE_FINGERPRINT)


def encoded_copy(number: int) -> Picture:
    """No two have the same bytes, so each needs a proof. The first is the best."""
    return Picture(encode(SCENE, "JPEG", quality=90 - number % 30, comment=str(number)), SCENE_FINGERPRINT)


def add_crowd(scratch: Opened, flood: Flood, numbers: Sequence[int], leader: int | None) -> None:
    """Each picture follows `leader`, or else stands alone."""
    for batch in batches(numbers, 2000):
        files, fingerprints = zip(*in_parallel(flood.picture, batch, cores()), strict=True)
        digests = [hashlib.sha256(file).hexdigest() for file in files]
        labels = [{"sha256": digest} for digest in digests]
        ids = insert_images(scratch.collection, {FINGERPRINT.name: fingerprints}, files, labels)
        placed = [
            copies.Copy(id, leader or id, digest, len(file), WIDTH * HEIGHT)
            for id, digest, file in zip(ids, digests, files, strict=True)
        ]
        with scratch.collection.changing() as change:
            copies.put(change.db, placed, change.revision)


def add_and_prove(scratch: Opened, flood: Flood, numbers: Sequence[int], folder: Path) -> float:
    """The milliseconds of proof for each picture."""
    paths = [folder / f"{number}.jpg" for number in numbers]
    for number, path in zip(numbers, paths, strict=True):
        path.write_bytes(flood.picture(number).file)
    add_in_place(scratch, paths)
    return milliseconds(scratch.collection.indexes.duplicates.maintain) / len(paths)


def milliseconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return 1000 * (time.process_time() - started)


def measure(flood: Flood, count: int, sample: int) -> None:
    with tempfile.TemporaryDirectory() as name, scratch_collection(Path(name, "collection")) as scratch:
        folder, proving = Path(name), []
        add_and_prove(scratch, flood, [0], folder)
        leader = 1 if flood.is_one_group else None
        for part in np.array_split(np.arange(1, count), PARTS):
            untimed, timed = part[:-sample].tolist(), part[-sample:].tolist()
            add_crowd(scratch, flood, untimed[:-1], leader)
            if untimed:  # This proof takes in the crowd, which in life would have come one by one.
                add_and_prove(scratch, flood, untimed[-1:], folder)
            proving.append(round(add_and_prove(scratch, flood, timed, folder), 2))
        with scratch.collection.view() as view:
            listing = round(milliseconds(lambda: list_groups(view, GroupListing())), 1)
            page = list_groups(view, GroupListing())
    largest = max((len(group.ids) for group in page.groups), default=0)
    figures = {"ms_to_prove_each": proving, "ms_to_list": listing, "groups": page.total, "largest": largest}
    print(json.dumps({"flood": flood.name, "images": count, **figures}), flush=True)


def run(frames: int, copies: int, sample: int) -> None:
    measure(Flood("frames of one webcam", webcam_frame, is_one_group=False), frames, sample)
    measure(Flood("identical copies", identical_copy, is_one_group=True), copies, sample)
    measure(Flood("copies with different bytes", encoded_copy, is_one_group=True), copies, sample)
