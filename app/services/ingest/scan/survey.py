"""Gathering what a plan needs. The files that are plainly unchanged, which are nearly all, stay out of it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection

from app.services.ingest.scan.claims import File
from app.services.ingest.scan.scope import Scope, as_path, lies_in
from app.services.ingest.skipping import last_part
from app.services.ingest.walking import Found, Listing, look_at
from app.store import sources
from app.store.disk import sha256_of
from app.store.sources import Source, Whereabouts
from app.store.stamps import Stamp


@dataclass
class Survey:
    files: list[File]
    sources: list[Source]
    images: dict[int, Whereabouts]
    removed_count: int
    """How many of the files that stay out of the plan are covered by a removal."""


class Sighting(NamedTuple):
    found: Found
    sha256: str | None
    readable: bool


def survey(
    db: Connection,
    scope: Scope,
    recorded: Sequence[Source],
    listing: Listing,
    refused: set[bytes],
    on_read: Callable[[], object],
    *,
    with_removed: bool,
) -> Survey:
    """`recorded` are the rows in the scope, as they were before the listing was made."""
    unchanged: dict[bytes, Source] = {}
    in_question: set[str] = set()
    for source in recorded:
        found = listing.files.get(source.path)
        is_plain = source.state == "present" and not source.copy_id and (source.image_id or not with_removed)
        if found and found.stamp == source.stamp and is_plain:
            unchanged[source.path] = source
        else:
            in_question.add(source.sha256)

    changed = [found for path, found in listing.files.items() if path not in unchanged]
    hashes = _hashes(
        db, [found for found in changed if found.path not in refused], recorded, listing, on_read
    )
    in_question.update(hashes.values())
    # An unchanged file may have a twin in another folder, which may have gone.
    in_question |= sources.hashes_with_more_files(db, Counter(source.sha256 for source in unchanged.values()))

    involved = sources.with_bytes(db, in_question)
    hashes |= {path: source.sha256 for path, source in unchanged.items() if source.sha256 in in_question}
    sightings = [
        Sighting(found, hashes.get(path), path not in refused)
        for path, found in listing.files.items()
        if path in hashes or path not in unchanged
    ]
    sightings += _look_elsewhere(scope, involved, recorded, listing)
    return Survey(
        files=_joined(sightings),
        sources=involved,
        images=sources.whereabouts(db, {source.image_id for source in involved if source.image_id}),
        removed_count=sum(
            not each.image_id and each.sha256 not in in_question for each in unchanged.values()
        ),
    )


def _hashes(
    db: Connection,
    changed: Sequence[Found],
    recorded: Sequence[Source],
    listing: Listing,
    on_read: Callable[[], object],
) -> dict[bytes, str]:
    """Of those files that may be known ones. A file of a size never seen before is new, and need not be read yet."""
    if not changed:
        return {}
    by_path = {source.path: source for source in recorded if source.state == "present"}
    by_stamp = {source.stamp: source for source in recorded}
    sizes = sources.known_sizes(db, {found.stamp.size for found in changed})
    hashes = {}
    for found in changed:
        here, with_stamp = by_path.get(found.path), by_stamp.get(found.stamp)
        if with_stamp and with_stamp.path == found.path:
            hashes[found.path] = with_stamp.sha256
        elif here and here.stamp.shows_no_change(found.stamp) and not with_stamp:
            hashes[found.path] = here.sha256
        elif with_stamp and _went_with_its_folder(with_stamp, found, listing):
            hashes[found.path] = with_stamp.sha256
        elif found.stamp.size in sizes or (here and not here.image_id):
            on_read()
            if sha256 := _hash(found.path):
                hashes[found.path] = sha256
    return hashes


def _went_with_its_folder(source: Source, found: Found, listing: Listing) -> bool:
    return last_part(source.path) == last_part(found.path) and source.path not in listing.files


def _hash(path: bytes) -> str | None:
    try:
        return sha256_of(as_path(path))
    except OSError:
        return None


def _look_elsewhere(
    scope: Scope, involved: Sequence[Source], recorded: Sequence[Source], listing: Listing
) -> Iterable[Sighting]:
    """The files of which the listing says nothing. One that cannot be reached is taken to be as it was."""
    unlisted = [source for source in involved if source.path not in listing.files and not source.copy_id]
    walked = {source.path for source in recorded} if unlisted else set()
    unreachable = listing.unreachable | scope.out_of_sight
    sightings: dict[bytes, Sighting] = {}
    for source in unlisted:
        sighting = None
        if lies_in(source.path, unreachable):
            sighting = _as_it_was(source)
        elif source.path not in walked:
            sighting = _look_for(source)
        if sighting and (sighting.sha256 or source.path not in sightings):
            sightings[source.path] = sighting
    return sightings.values()


def _look_for(source: Source) -> Sighting | None:
    try:
        found = look_at(source.path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return _as_it_was(source)
    is_same = source.stamp.shows_no_change(found.stamp) or (
        source.stamp.size == found.stamp.size
        and as_path(source.path).is_file()
        and _hash(source.path) == source.sha256
    )
    return Sighting(found, source.sha256 if is_same else None, readable=False)


def _as_it_was(source: Source) -> Sighting | None:
    if source.state != "present":
        return None
    no_device = -abs(hash(source.path))  # It must not be taken for a link to any other file.
    return Sighting(Found(source.path, source.stamp, no_device, linked=False), source.sha256, readable=False)


def _joined(sightings: Iterable[Sighting]) -> list[File]:
    """The links to one file become one."""
    files: dict[tuple[int, Stamp], File] = {}
    for found, sha256, readable in sightings:
        file = files.setdefault(found.identity, File([], sha256, readable))
        file.paths.append(found)
        file.sha256 = file.sha256 or sha256
    return list(files.values())
