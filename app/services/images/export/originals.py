"""Copying originals into a folder. An image's name is its uploader's text, so it is never used as a path."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pathvalidate import sanitize_filename

from app.errors import Invalid, OriginalMissing
from app.runtime.jobs import Job
from app.services.collection import Collection
from app.services.images.outputs import checked_output
from app.store.disk import disk_errors, sha256_of
from app.store.images import Image

STEM_BYTES = 200
ENDINGS = {
    "image/jpeg": ("jpg", "jpeg"),
    "image/tiff": ("tif", "tiff"),
    "image/heic": ("heic", "heif", "hif"),
    "image/vnd.adobe.photoshop": ("psd", "psb"),
    "image/x-dcraw": ("raw",),
}
"""The usual one is first. Other media types end in theirs, as image/png and image/x-nikon-nef do."""


def copy_originals(
    collection: Collection, found: Sequence[Image], folder: Path, job: Job
) -> tuple[dict[int, str], dict[int, str]]:
    """By id, the name of each copy, and the reason for each that could not be made."""
    if folder.exists() and not folder.is_dir():
        raise Invalid(f"{folder} is not a folder. Give --files a folder, which is made if need be.")
    checked_output(folder / "original", collection)
    with disk_errors():
        folder.mkdir(parents=True, exist_ok=True)
    copies, failures = {}, {}
    for image in found:
        try:
            with disk_errors():
                paths = (folder / name for name in file_names(image))
                copies[image.id] = next(path for path in paths if _copy_to(path, image, collection)).name
        except OriginalMissing as problem:
            failures[image.id] = str(problem)
        job.advance()
    return copies, failures


def file_names(image: Image) -> Iterator[str]:
    """Names to try in turn. Each ends as its format does, so that a picture called x.html is no web page."""
    endings = ENDINGS.get(image.media_type) or (re.split(r"[/-]", image.media_type)[-1],)
    stem, _, ending = image.name.rpartition(".")
    if ending.lower() not in endings:
        stem, ending = image.name, endings[0]
    stem = "".join(char if char.isprintable() else "_" for char in stem)
    stem = sanitize_filename(stem.replace("/", "_"), "_", max_len=STEM_BYTES).lstrip("._- ") or "image"
    yield f"{stem}.{ending}"
    yield f"{stem}-{image.id}.{ending}"
    for number in itertools.count(2):
        yield f"{stem}-{image.id}-{number}.{ending}"


def _copy_to(path: Path, image: Image, collection: Collection) -> bool:
    """Whether the path now holds the original. A copy from an earlier export is used again."""
    if path.is_symlink():
        return False
    if path.exists():
        return path.is_file() and sha256_of(path) == image.sha256
    try:
        checked_output(path, collection)  # An in-place original that is absent today still owns its path.
        chunks = collection.files.stream(image).chunks
        copy = path.open("xb")
    except (Invalid, FileExistsError):
        return False
    try:
        with copy:
            copy.writelines(chunks)
    except BaseException:
        path.unlink()
        raise
    return True
