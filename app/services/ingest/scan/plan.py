"""What a scan will change. This is pure: it touches neither the disk nor the database."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from app.services.ingest.scan.claims import Claimant, File, claim
from app.services.ingest.skipping import parent
from app.services.ingest.walking import Found
from app.store.sources import Key, Source, Whereabouts

Outcome = Literal["known", "moved", "missing", "removed"]


class Placement(NamedTuple):
    """Where an image lies now, or the file that a removal covers."""

    outcome: Outcome
    images: list[Whereabouts]
    """Oldest first. If there are several, they become one."""
    sources: list[Source]
    """Every row that it will have. The first is the original."""
    dropped: list[Key]
    is_change: bool


class Reading(NamedTuple):
    """A file that has to be decoded."""

    paths: list[Found]
    replaces: Source | None = None
    """The former self of an edited file."""


@dataclass
class Plan:
    placements: list[Placement] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    restored: list[Key] = field(default_factory=list)
    """The removals that are taken back."""


def plan(
    files: Sequence[File],
    sources: Sequence[Source],
    images: Mapping[int, Whereabouts],
    name_of: Callable[[bytes], str],
    *,
    restore_removed: bool = False,
) -> Plan:
    claimants, new = claim(files, sources, images)
    placer = _Placer(claimants, sources, name_of)
    result = Plan()
    for claimant in claimants:
        former, claimed = claimant.sources[0], claimant.claimed
        is_copy_of_a_gone_file = former.copy_id and not claimed
        cannot_be_judged = claimant.edit and not claimant.edit.readable
        if claimant.is_merged or is_copy_of_a_gone_file or cannot_be_judged:
            continue
        if claimant.image and claimant.edit:
            result.readings.append(Reading(claimant.edit.paths, replaces=former))
        elif not claimant.image and restore_removed and any(file.readable for file in claimed):
            result.restored.append(former.key)
            new += claimed
        elif (placement := placer.place(claimant)).sources:
            result.placements.append(placement)
    result.readings += [Reading(file.paths) for file in new if file.readable]
    return result


class _Placer:
    """Works out a claimant's rows, which depend a little on what all the others have claimed."""

    def __init__(
        self, claimants: Sequence[Claimant], sources: Sequence[Source], name_of: Callable[[bytes], str]
    ) -> None:
        self._name_of = name_of
        self._names = {source.key: source.name for source in sources}
        self._taken = {
            (found.path, file.sha256) for each in claimants for file in each.files for found in file.paths
        }
        self._moved_folders = _moved_folders(claimants)

    def place(self, claimant: Claimant) -> Placement:
        members = [claimant, *claimant.merged]
        images = sorted(member.image for member in members if member.image)
        image_id = images[0].id if images else None
        former = [source for member in members for source in member.sources]
        vacated = [source for source in former if source.key not in self._taken]

        present = self._present(claimant, images, image_id)
        absent = [] if claimant.edit else self._absent(vacated, present, image_id)
        rows = present + absent
        dropped = {source.key for source in vacated} - {source.key for source in rows}
        outcome = _outcome(images, present)
        was_missing = bool(images) and images[0].missing
        is_change = set(rows) != set(former) or outcome == "moved" or was_missing != (outcome == "missing")
        return Placement(outcome, images, rows, list(dropped), is_change)

    def _present(
        self, claimant: Claimant, images: Sequence[Whereabouts], image_id: int | None
    ) -> list[Source]:
        """A real file goes before a link, and then the path that the image already has."""
        own_paths = {image.path for image in images}
        paths = [(found, file.sha256 or claimant.sha256) for file in claimant.claimed for found in file.paths]
        rows = []
        for found, sha256 in sorted(paths, key=lambda pair: (pair[0].linked, pair[0].path not in own_paths)):
            name = self._names.get((found.path, sha256)) or self._name_of(found.path)
            rows.append(Source(found.path, sha256, name, image_id, None, "present", found.stamp))
        return rows

    def _absent(
        self, vacated: Sequence[Source], present: Sequence[Source], image_id: int | None
    ) -> list[Source]:
        """The paths to which a file may return. One that was seen to be renamed will not."""
        renamed = {source.stamp.kept_by_renaming for source in present}
        rows = []
        for source in vacated:
            if source.stamp.kept_by_renaming not in renamed:
                was_left_behind = source.state == "deleted" or parent(source.path) in self._moved_folders
                rows.append(
                    source._replace(image_id=image_id, state="deleted" if was_left_behind else "absent")
                )
        return rows


def _outcome(images: Sequence[Whereabouts], present: Sequence[Source]) -> Outcome:
    if not images:
        return "removed"
    if not images[0].in_place:
        return "known"
    if not present:
        return "missing"
    return "known" if present[0].path == images[0].path else "moved"


def _moved_folders(claimants: Sequence[Claimant]) -> set[bytes]:
    """The folders most of whose files were renamed into others. Copies of them would prove nothing."""
    balance: Counter[bytes] = Counter()
    for claimant in claimants:
        if claimant.image and claimant.image.path:
            folder = parent(claimant.image.path)
            former = {source.stamp.kept_by_renaming for source in claimant.sources}
            has_left = any(
                found.stamp.kept_by_renaming in former and parent(found.path) != folder
                for file in claimant.files
                for found in file.paths
            )
            balance[folder] += 1 if has_left else -1
    return {folder for folder, votes in balance.items() if votes > 0}
