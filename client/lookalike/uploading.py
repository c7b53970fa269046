"""Adding pictures: one, a batch, or a whole folder."""

import mimetypes
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

from lookalike.connection import Connection, Picture, read, to_json
from lookalike.errors import Problem
from lookalike.replies import BatchItem, Image

NOT_AN_IMAGE = 415
ABOUT_ONE_FILE = (413, NOT_AN_IMAGE, 422)
"""Any other refusal would meet every further file too."""
NOT_PHOTOS = {"@eadir", "#recycle", "#snapshot", "@recycle", "$recycle.bin", "__macosx"}
"""Folders of thumbnails and trash whose names do not begin with a dot."""
BAR_WIDTH = 30


@dataclass(repr=False)
class FolderSummary:
    added: list[Image] = field(default_factory=list)
    known: list[Image] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    """Files that are not images."""
    failed: dict[Path, str] = field(default_factory=dict)
    """Why each damaged, unreadable or oversized file was not added."""

    def __repr__(self) -> str:
        return ", ".join(f"{len(files)} {outcome}" for outcome, files in vars(self).items())


class UploadRoutes(Connection):
    def add(
        self,
        picture: Picture,
        *,
        name: str | None = None,
        key: str | None = None,
        tags: Sequence[str] = (),
        metadata: Mapping[str, Any] | None = None,
    ) -> Image:
        """Add a picture, or give the image with this `key` a new one. Repeating it is safe."""
        image: Image = self._upload(picture, name or _file_name(picture), key, tags, metadata).json()
        return image

    def add_batch(
        self,
        pictures: Sequence[Picture],
        *,
        tags: Sequence[str] = (),
        metadata: Mapping[str, Any] | None = None,
    ) -> list[BatchItem]:
        """Add up to 1000 pictures in one request. One bad file never stops the rest."""
        files = [("file", (_file_name(picture), read(picture))) for picture in pictures]
        reply = self._send("POST", "/images/batch", files=files, data=_labels(tags, metadata))
        return list(reply.json()["results"])

    def add_folder(
        self,
        folder: str | os.PathLike[str],
        *,
        tags: Sequence[str] = (),
        metadata: Mapping[str, Any] | None = None,
        threads: int = 4,
        progress: bool = True,
    ) -> FolderSummary:
        """Upload every image below a folder, named by its path there. To resume, call it again."""
        root = Path(folder).expanduser()
        if not root.is_dir():
            raise NotADirectoryError(f"{root} is not a folder.")
        paths, summary = list(_files_below(root)), FolderSummary()

        def upload(path: Path) -> None:
            if not _may_be_an_image(path):
                return summary.skipped.append(path)
            try:
                reply = self._upload(path, _as_text(path.relative_to(root).as_posix()), None, tags, metadata)
            except OSError as error:
                summary.failed[path] = f"It cannot be read ({error.strerror})."
            except Problem as problem:
                if problem.status not in ABOUT_ONE_FILE:
                    raise
                if problem.status == NOT_AN_IMAGE:
                    summary.skipped.append(path)
                else:
                    summary.failed[path] = problem.detail
            else:
                (summary.added if reply.status_code == 201 else summary.known).append(reply.json())

        with ThreadPoolExecutor(threads) as pool:
            for done, _ in enumerate(pool.map(upload, paths), 1):
                if progress:
                    _show_progress(done, len(paths))
        return summary

    def _upload(
        self,
        picture: Picture,
        name: str,
        key: str | None,
        tags: Sequence[str],
        metadata: Mapping[str, Any] | None,
    ) -> httpx.Response:
        form = _labels(tags, metadata) | {"name": name, "key": key or ""}
        return self._send("POST", "/images", files={"file": ("file", read(picture))}, data=form)


def _labels(tags: Sequence[str], metadata: Mapping[str, Any] | None) -> dict[str, Any]:
    return {"tag": [tags] if isinstance(tags, str) else list(tags), "metadata": to_json(metadata or {})}


def _file_name(picture: Picture) -> str:
    return "untitled" if isinstance(picture, bytes) else _as_text(Path(picture).name)


def _as_text(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _files_below(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(
            name for name in subfolders if name[0] != "." and name.lower() not in NOT_PHOTOS
        )
        yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")


def _may_be_an_image(path: Path) -> bool:
    """The service knows images by their content. Only videos are judged by name, as they are slow to send."""
    media_type, _ = mimetypes.guess_type(path.name)
    return path.is_file() and not (media_type or "").startswith("video/")


def _show_progress(done: int, total: int) -> None:
    """It is drawn at most 200 times, so that it does not flood a log or a notebook."""
    if done % (1 + total // 200) == 0 or done == total:
        bar = ("█" * (BAR_WIDTH * done // total)).ljust(BAR_WIDTH, "·")
        print(f"\r{bar} {done}/{total}", end="\n" if done == total else "", file=sys.stderr, flush=True)
