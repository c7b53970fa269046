"""Counting what becomes of each file."""

from dataclasses import dataclass, field

from app.runtime.jobs import Job
from app.services.ingest.scan.scope import Scope
from app.services.ingest.skipping import last_part
from app.services.shapes import path_as_text


@dataclass
class Tally:
    """It names files by their paths below the folders, since the read-only key sees jobs."""

    job: Job
    scope: Scope
    postponed: dict[bytes, float] = field(default_factory=dict)
    """The files to look at again, each after so many seconds."""

    def go_on(self) -> None:
        """Show that the job is alive. Raises Stopping."""
        self.job.advance(by=0)

    def count(self, outcome: str, files: int = 1) -> None:
        if files:
            self.job.advance(outcome, files)

    def note(self, outcome: str, images: int) -> None:
        """Count what befell images, and is no part of the progress through the files."""
        if images:
            self.job.progress.counts[outcome] += images

    def skip(self, path: bytes, kind: str, reason: str | None) -> None:
        self.job.progress.reasons[kind] += 1
        if reason:
            self.job.fail(self.scope.name_of(path), reason)
        self.count("skipped")

    def postpone(self, path: bytes, seconds: float) -> None:
        self.postponed[path] = seconds
        self.job.progress.total -= 1

    def spare(self, folder: bytes, images: int) -> None:
        root = self.scope.root_of(folder) or folder
        self.job.fail(
            path_as_text(last_part(root) + folder.removeprefix(root)),
            f"This folder is empty or absent, as on an unmounted drive, so its images ({images}) were not pruned. "
            "Mount the drive, or repeat with --force.",
        )
