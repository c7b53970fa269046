"""Comparing a feed with the collection. This changes nothing, and reads no picture."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import ValidationError
from sqlalchemy import Connection, case

from app.errors import Conflict, NotFound, Problem, invalid_input
from app.runtime.jobs import Job
from app.services.collection import Collection
from app.services.images.details import Details
from app.services.ingest.feeds import labels
from app.services.ingest.feeds.finding import labels_with_keys
from app.services.ingest.feeds.pictures import PictureFile, locate
from app.services.ingest.feeds.rows import Feed, Row
from app.services.ingest.mending import lost_among
from app.store import feeds, images
from app.store.feeds import Brief, Labels
from app.store.tables.images import images as image_table


class Step(NamedTuple):
    """A row that has work to be done."""

    row: Row
    unread: PictureFile | None
    """Its file, if that is new or may have changed."""
    sha256: str | None = None
    """That file's hash, once it has been read."""


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)
    """The keys that the feed listed before, and no longer does."""
    unread_line: int | None = None
    """A row whose key cannot be read, and so may be any of those."""
    removals: int = 0
    """How many unlisted keys are of images that will be removed."""
    owned: int = 0
    """How many images in the collection this feed added."""


def make_plan(collection: Collection, db: Connection, name: str, feed: Feed, folder: bytes, job: Job) -> Plan:
    """Rows that turn out to be bad are added to the feed's refusals."""
    entries = feeds.briefs(db, name)
    found = labels_with_keys(db, list(dict.fromkeys([*entries, *(row.key for row in feed.rows)])))
    plan = Plan(unlisted=_unlisted(feed, entries, found))
    lost = _images_with_lost_files(collection, db, feed, found)
    lines_by_image: dict[int, int] = {}
    for row in feed.rows:
        image = found.get(row.key)
        try:
            if image and lines_by_image.setdefault(image.image_id, row.line) != row.line:
                raise Conflict(f"Line {lines_by_image[image.image_id]} has this image too. Delete one row.")
            entry = None if image and image.image_id in lost else entries.get(row.key)
            step = _step(row, image, entry, folder)
        except Problem as problem:
            feed.refuse(row.line, row.key, str(problem))
            continue
        if step:
            plan.steps.append(step)
        else:
            job.advance("unchanged")

    owned = {key for key, entry in entries.items() if key in found and found[key].image_id == entry.added_id}
    plan.unread_line = _first_unread_line(feed, entries)
    elsewhere = feeds.entries_of_other_feeds(db, name, plan.unlisted)
    plan.owned = len(owned)
    plan.removals = sum(key in owned and key not in elsewhere for key in plan.unlisted)
    _note_shared_keys(db, name, feed, [key for key in found if key not in entries])
    return plan


def _images_with_lost_files(
    collection: Collection, db: Connection, feed: Feed, found: Mapping[str, Labels]
) -> set[int]:
    """Their rows' files are read even if they are unchanged, so that they are copied again."""
    ids = [found[row.key].image_id for row in feed.rows if row.file and row.key in found]
    stored_as = dict(images.column(db, case((~image_table.c.in_place, image_table.c.sha256)), ids))
    lost_hashes = lost_among(collection, {sha256 for sha256 in stored_as.values() if sha256})
    lost = {image_id for image_id, sha256 in stored_as.items() if sha256 in lost_hashes}
    if lost:
        feed.notes.append(
            f"Stored files that were lost: {len(lost)}. Each is copied again if its row still has that file."
        )
    return lost


def _unlisted(feed: Feed, entries: Mapping[str, Brief], found: Mapping[str, Labels]) -> list[str]:
    """A spreadsheet turns the key 007 into 7. Such a row is refused, and counts as listing the old key."""
    listed = {row.key for row in feed.rows} | {refusal.key for refusal in feed.refusals}
    unlisted = [key for key in entries if key not in listed]
    padded = {key.lstrip("0"): key for key in unlisted if key.isdecimal() and key in found}
    shortened = {row.key: row.line for row in feed.rows if row.key in padded and row.key not in found}
    if not (shortened and feed.is_table):
        return unlisted
    for key, line in shortened.items():
        reason = (
            f"Its key was {padded[key]}, and has lost its zeros. Format the column as text, and restore them."
        )
        feed.refuse(line, key, reason)
    feed.rows = [row for row in feed.rows if row.key not in shortened]
    return [key for key in unlisted if key.lstrip("0") not in shortened]


def _first_unread_line(feed: Feed, known_keys: Container[str]) -> int | None:
    """What stands in the key's place in a misshapen row is believed only if it has been a key before."""
    for line, key, _ in feed.refusals:
        if key is None or (line in feed.misshapen_lines and key not in known_keys):
            return line
    return None


def _step(row: Row, image: Labels | None, entry: Brief | None, folder: bytes) -> Step | None:
    if not row.file and not image:
        raise NotFound("It names no file, and no image has its key. Export with --files, or fill in a path.")
    picture = locate(folder, row.file) if row.file else None
    if image and entry:
        if picture and _is_as_before(picture, row, entry):
            picture = None
        if not picture and entry.digest == labels.digest(row, image):
            return None
    try:
        Details(name=row.name or labels.name_of(row.file), tags=row.tags, metadata=row.fields)
    except ValidationError as error:
        raise invalid_input(error.errors()) from None
    return Step(row, picture)


def _is_as_before(picture: PictureFile, row: Row, entry: Brief) -> bool:
    return row.file == entry.file and picture.size == entry.size and picture.modified_ns == entry.modified_ns


def _note_shared_keys(db: Connection, name: str, feed: Feed, new_keys: Sequence[str]) -> None:
    shared = feeds.entries_of_other_feeds(db, name, new_keys)
    for other, count in Counter(other for other, _ in shared.values()).items():
        feed.notes.append(
            f'The feed "{other}" lists {count} of these keys too. If this file is that feed under a new name, '
            f'give --feed "{other}", so that the images which it no longer lists are removed.'
        )
