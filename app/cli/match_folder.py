"""Matching every picture in a folder against the collection."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from app.errors import Damaged, Invalid, Problem, TooLarge, Unsupported
from app.runtime import Runtime
from app.runtime.extraction import require_file_size
from app.runtime.jobs import in_parallel
from app.services.collection import Collection
from app.services.ingest import walk
from app.services.search.matches import Found, MatchOptions, find_matches
from app.services.shapes import path_as_text
from app.settings import cores


@dataclass
class FolderMatches:
    files: list[tuple[str, list[Found]]] = field(default_factory=list)
    """Each picture's path within the folder, and its matches."""
    skipped: int = 0
    """Files that are not pictures."""
    failures: list[tuple[str, str]] = field(default_factory=list)


def match_folder(
    collection: Collection, runtime: Runtime, folder: Path, asked: MatchOptions
) -> FolderMatches:
    def outcome_of(file: walk.Found) -> list[Found] | Problem:
        try:
            picture = _read(file)
        except (Invalid, TooLarge) as problem:
            return problem
        try:
            with collection.view() as view:
                found = find_matches(view, runtime.extractor, picture, asked)
        except (Damaged, TooLarge, Unsupported) as problem:
            return problem
        # A file that was added in place would always match itself.
        return [each for each in found if file.source and each.image.path != file.source.path]

    files, report = list(walk.walk(folder.resolve(), collection.folder)), FolderMatches()
    with runtime.jobs.run("match", path_as_text(folder), len(files)) as job:
        for file, outcome in zip(files, in_parallel(outcome_of, files, cores()), strict=True):
            if isinstance(outcome, Unsupported):
                report.skipped += 1
            elif isinstance(outcome, Problem):
                report.failures.append((file.name, str(outcome)))
            else:
                report.files.append((file.name, outcome))
            job.advance()
    return report


def _read(file: walk.Found) -> bytes:
    if file.source is None:
        raise Invalid(file.trouble)
    require_file_size(file.source.size)
    try:
        return Path(os.fsdecode(file.source.path)).read_bytes()
    except OSError as error:
        raise Invalid(f"It cannot be read ({error.strerror}).") from None
