"""Which file is which image. This is pure: it touches neither the disk nor the database."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from app.services.ingest.skipping import last_part
from app.services.ingest.walking import Found
from app.store.sources import Source, Whereabouts
from app.store.stamps import Stamp


@dataclass(eq=False)
class File:
    """A file that is present, with every path that leads to it."""

    paths: list[Found]
    sha256: str | None
    """It is None if the bytes are known to be those of no image."""
    readable: bool = True
    """Whether this scan may read it. It may not if the file was refused before, or lies outside the scan."""


@dataclass(eq=False)
class Claimant:
    """An image, or else the removal of one file, with what it has claimed."""

    image: Whereabouts | None
    sources: list[Source]
    files: list[File] = field(default_factory=list)
    edit: File | None = None
    """The file at its path, which now has other bytes."""
    merged: list["Claimant"] = field(default_factory=list)
    is_merged: bool = False

    @property
    def sha256(self) -> str:
        return self.sources[0].sha256

    @property
    def claimed(self) -> list[File]:
        return [self.edit] if self.edit else self.files

    @property
    def is_looking(self) -> bool:
        return not (self.files or self.edit or self.is_merged)


Likeness = Callable[[bytes, Stamp], Hashable]
"""What a file has in common with its former self, beside its bytes."""


def same_file(path: bytes, stamp: Stamp) -> Hashable:
    return stamp.kept_by_renaming


def same_path(path: bytes, stamp: Stamp) -> Hashable:
    return path


def same_name_and_time(path: bytes, stamp: Stamp) -> Hashable:
    return last_part(path), stamp.modified_ns


def same_name(path: bytes, stamp: Stamp) -> Hashable:
    return last_part(path)


def just_the_bytes(path: bytes, stamp: Stamp) -> Hashable:
    return None


def claim(
    files: Sequence[File], sources: Sequence[Source], images: Mapping[int, Whereabouts]
) -> tuple[list[Claimant], list[File]]:
    """Every claimant with its files, and the files that nobody claims."""
    claimants = _claimants(sources, images)
    originals = [each for each in claimants if each.image and each.image.in_place]
    copies = [each for each in claimants if each.image and not each.image.in_place]
    removals = [each for each in claimants if not each.image]
    free = _FreeFiles(files)

    free.give_unmoved(originals + copies, returning=False)
    free.give_unmoved(removals, returning=True)
    followed = originals + [each for each in copies if not each.sources[0].copy_id]
    free.give_moved(followed, [same_file, same_path, same_name_and_time, same_name, just_the_bytes])
    free.give_unmoved(followed, returning=True)

    # A removal that lost sight of its file in an earlier scan must not spread to any file with those bytes.
    just_seen = [each for each in removals if each.sources[0].state == "present"]
    free.give_moved(removals, [same_file, same_name_and_time])
    free.give_moved(just_seen, [just_the_bytes])

    free.give_edited([each for each in originals if each.image and not each.image.missing])
    free.give_edited(just_seen)
    free.give_edited(originals)
    _house_the_absent(originals, removals)
    return claimants, free.unclaimed()


def _claimants(sources: Sequence[Source], images: Mapping[int, Whereabouts]) -> list[Claimant]:
    """The oldest image comes first."""
    of_image = defaultdict(list)
    removals = []
    for source in sources:
        if source.image_id and source.image_id in images:
            of_image[source.image_id].append(source)
        else:
            removals.append(Claimant(None, [source]))
    return [Claimant(images[image_id], of_image[image_id]) for image_id in sorted(of_image)] + removals


class _FreeFiles:
    def __init__(self, files: Sequence[File]) -> None:
        self._free = dict.fromkeys(files)
        self._at = {found.path: file for file in files for found in file.paths}

    def unclaimed(self) -> list[File]:
        return list(self._free)

    def give_unmoved(self, claimants: Iterable[Claimant], *, returning: bool) -> None:
        """By content and path. With `returning`, also at the paths where a file has been absent."""
        for claimant in claimants:
            for source in claimant.sources:
                file = self._at.get(source.path)
                is_own = source.state == "present" or (claimant.image and claimant.image.path == source.path)
                if not (file and file.sha256 == source.sha256 and (is_own or returning)):
                    continue
                if self._take(file):
                    claimant.files.append(file)
                elif not claimant.image:
                    claimant.is_merged = True  # An image has the file, or the removal of a link to it does.

    def give_moved(self, claimants: Sequence[Claimant], likenesses: Sequence[Likeness]) -> None:
        """By content. Among files with the same bytes, the likenesses decide, the surest first."""
        for likeness in likenesses:
            looking = [claimant for claimant in claimants if claimant.is_looking]
            alike: dict[Hashable, deque[File]] = defaultdict(deque)
            for file in self._free if looking else ():
                for found in file.paths:
                    alike[file.sha256, likeness(found.path, found.stamp)].append(file)
            for claimant in looking:
                for source in claimant.sources:
                    candidates = alike[source.sha256, likeness(source.path, source.stamp)]
                    while candidates and claimant.is_looking:
                        if self._take(file := candidates.popleft()):
                            claimant.files.append(file)

    def give_edited(self, claimants: Iterable[Claimant]) -> None:
        """By path."""
        for claimant in claimants:
            own_path = claimant.image.path if claimant.image else claimant.sources[0].path
            file = self._at.get(own_path or b"")
            if file and claimant.is_looking and self._take(file):
                claimant.edit = file

    def _take(self, file: File) -> bool:
        is_free = file in self._free
        self._free.pop(file, None)
        return is_free


def _house_the_absent(originals: Sequence[Claimant], removals: Sequence[Claimant]) -> None:
    """An image with no file merges with one that has its bytes. Failing that, it takes a removed file's."""
    housed: dict[str, list[Claimant]] = defaultdict(list)
    for claimant in originals:
        if claimant.files:
            housed[claimant.sha256].append(claimant)
    removed = {removal.sha256: removal for removal in removals if removal.files}
    for claimant in originals:
        if not claimant.is_looking:
            continue
        if twins := housed[claimant.sha256]:
            _closest(claimant, twins).merged.append(claimant)
            claimant.is_merged = True
        elif removal := removed.get(claimant.sha256):
            claimant.files, removal.files = removal.files, []
            twins.append(claimant)


def _closest(absent: Claimant, twins: Sequence[Claimant]) -> Claimant:
    """In a copy of a library, the twin with the same name."""
    name = absent.sources[0].name
    return next((twin for twin in twins if twin.sources[0].name == name), twins[0])
