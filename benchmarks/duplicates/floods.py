"""The processor time that proofs take while a flood arrives in four equal parts, and that of a listing."""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from app.services.images.duplicates import GroupListing, list_groups
from benchmarks.duplicates.collection import add_in_place, scratch_collection
from tests.support.copies import jpeg, real_photo
from tests.support.pictures import encode

SCENE = real_photo("rocket").resize((480, 320))
PARTS = 4


def webcam_frame(number: int) -> bytes:
    """One scene in drifting light, with sensor noise and a clock. Someone walks through one frame in three."""
    rng = np.random.default_rng(number)
    light = 1 + 0.2 * np.sin(number / 500)
    pixels = np.asarray(SCENE) * light + 2 * rng.standard_normal((*SCENE.size[::-1], 1), np.float32)
    frame = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    pen = ImageDraw.Draw(frame)
    if number % 3 == 0:
        x, y = rng.uniform(0, 460), rng.uniform(200, 280)
        pen.ellipse((x, y, x + 12, y + 36), "white")
    pen.text(
        (6, 4), time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(1.7e9 + 10 * number)), "white", font_size=12
    )
    return jpeg(frame, 80)


def identical_copy(_: int) -> bytes:
    return jpeg(SCENE)


def encoded_copy(number: int) -> bytes:
    """No two have the same bytes, so each needs a proof."""
    return encode(SCENE, "JPEG", quality=60 + number % 30, comment=str(number))


def measure(name: str, picture: Callable[[int], bytes], count: int) -> None:
    with tempfile.TemporaryDirectory() as folder, scratch_collection(Path(folder, "collection")) as scratch:
        proving = []
        for numbers in np.array_split(np.arange(count), PARTS):
            paths = [Path(folder, f"{number}.jpg") for number in numbers]
            for number, path in zip(numbers.tolist(), paths, strict=True):
                path.write_bytes(picture(number))
            add_in_place(scratch, paths)
            started = time.process_time()
            scratch.collection.indexes.duplicates.maintain()
            proving.append(round(1000 * (time.process_time() - started) / len(paths), 2))
        with scratch.collection.view() as view:
            started = time.process_time()
            page = list_groups(view, GroupListing())
            listing = round(1000 * (time.process_time() - started), 1)
    largest = max((len(group.ids) for group in page.groups), default=0)
    figures = {"ms_to_prove_each": proving, "ms_to_list": listing, "groups": page.total, "largest": largest}
    print(json.dumps({"flood": name, "images": count, **figures}), flush=True)


def run(frames: int, copies: int) -> None:
    measure("frames of one webcam", webcam_frame, frames)
    measure("identical copies", identical_copy, copies)
    measure("copies with different bytes", encoded_copy, copies)
