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
    names = {source.path: source.name for source in sources}
    taken = {(found.path, file.sha256) for each in claimants for file in each.files for found in file.paths}
    emptied = _moved_folders(claimants)
    result = Plan()

    def place(claimant: Claimant, claimed: Sequence[File]) -> Placement:
        members = [claimant, *claimant.merged]
        merging = sorted(member.image for member in members if member.image)
        image_id = merging[0].id if merging else None
        own_paths = {image.path for image in merging}
        present = [
            Source(
                found.path,
                sha256,
                names.get(found.path) or name_of(found.path),
                image_id,
                None,
                "present",
                found.stamp,
            )
            for found, sha256 in sorted(
                ((found, file.sha256 or claimant.sha256) for file in claimed for found in file.paths),
                key=lambda pair: (pair[0].linked, pair[0].path not in own_paths),
            )
        ]
        former = [source for member in members for source in member.sources]
        vacated = [source for source in former if source.key not in taken]
        absent = [] if claimant.edit else _remembered(vacated, present, image_id, emptied)
        rows = present + absent
        dropped = list({source.key for source in vacated} - {source.key for source in rows})
        outcome = _outcome(merging, present)
        was_missing = bool(merging) and merging[0].missing
        is_change = set(rows) != set(former) or outcome == "moved" or was_missing != (outcome == "missing")
        return Placement(outcome, merging, rows, dropped, is_change)

    for claimant in claimants:
        claimed = claimant.files or ([claimant.edit] if claimant.edit else [])
        if claimant.is_merged or (claimant.sources[0].copy_id and not claimed):
            continue
        if claimant.edit and not claimant.edit.readable:
            continue
        if claimant.image and claimant.edit:
            result.readings.append(Reading(claimant.edit.paths, replaces=claimant.sources[0]))
        elif not claimant.image and restore_removed and any(file.readable for file in claimed):
            result.restored.append(claimant.sources[0].key)
            new += claimed
        elif (placement := place(claimant, claimed)).sources:
            result.placements.append(placement)
    result.readings += [Reading(file.paths) for file in new if file.readable]
    return result


def _outcome(images: Sequence[Whereabouts], present: Sequence[Source]) -> Outcome:
    if not images:
        return "removed"
    if not images[0].in_place:
        return "known"
    if not present:
        return "missing"
    return "known" if present[0].path == images[0].path else "moved"


def _remembered(
    vacated: Sequence[Source], present: Sequence[Source], image_id: int | None, emptied: set[bytes]
) -> list[Source]:
    """The paths to which a file may return. One that was seen to be renamed will not."""
    renamed = {source.stamp.kept_by_renaming for source in present}
    return [
        source._replace(
            image_id=image_id,
            state="deleted" if source.state == "deleted" or parent(source.path) in emptied else "absent",
        )
        for source in vacated
        if source.stamp.kept_by_renaming not in renamed
    ]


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
