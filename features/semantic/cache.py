"""Converted models on disk. A file's name ends in its checksum, so damage never goes unnoticed."""

from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from features.semantic.download import checksum
from features.semantic.models import ModelUnavailable


def cached(folder: Path, name: str, convert: Callable[[], bytes]) -> Path:
    """The sound file of this name, made by `convert` if there is none, once among all processes."""
    try:
        if path := sound_copy(folder, name):
            return path
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f"{name}.lock"):
            return sound_copy(folder, name) or publish(folder, name, convert)
    except OSError as error:
        raise ModelUnavailable(
            f"Cannot keep the converted model in {folder}: {error.strerror}. "
            "Make that folder writable, with 500 MB free, or choose another cache folder."
        ) from error


def copies(folder: Path, name: str) -> list[Path]:
    return list(folder.glob(f"{name}.*.onnx"))


def sound_copy(folder: Path, name: str) -> Path | None:
    return next((path for path in copies(folder, name) if checksum(path) in path.name), None)


def publish(folder: Path, name: str, convert: Callable[[], bytes]) -> Path:
    """Write by renaming, so that a kill leaves only a partial file which the next attempt overwrites."""
    damaged = copies(folder, name)
    partial = folder / f"{name}.partial"
    try:
        partial.write_bytes(convert())
    except ModelUnavailable as error:
        if damaged:
            raise ModelUnavailable(f"{damaged[0]} is damaged and must be converted again. {error}") from error
        raise
    for path in damaged:
        path.unlink()
    return partial.replace(folder / f"{name}.{checksum(partial)}.onnx")
