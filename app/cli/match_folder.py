"""Matching every picture in a folder against the collection."""

from dataclasses import dataclass, field
from pathlib import Path

from app.errors import Damaged, Problem, TooLarge, Unsupported
from app.runtime import Runtime
from app.runtime.extraction import require_file_size
from app.runtime.jobs import in_parallel
from app.services.collection import Collection
from app.services.ingest.walking import NamedFile, files_in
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
    def outcome_of(file: NamedFile) -> list[Found] | Problem:
        try:
            picture = _read(file.path)
            with collection.view() as view:
                found = find_matches(view, runtime.extractor, picture, asked)
        except (Damaged, TooLarge, Unsupported) as problem:
            return problem
        # A file that was added in place would always match itself.
        return [each for each in found if each.image.original != file.path]

    files, report = files_in(folder), FolderMatches()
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


def _read(path: Path) -> bytes:
    try:
        require_file_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise Damaged(f"It cannot be read ({error.strerror}).") from None
