"""Checking files against their hashes, rows against files, and the indexes against rows."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from app.errors import NotFound, OriginalMissing, Problem
from app.runtime.extraction import Extractor
from app.runtime.jobs import Jobs, in_parallel
from app.services.catalogue.catalogue import Catalogue
from app.services.collection import Collection
from app.services.file_store import FileStore
from app.services.images import storing
from app.services.maintenance.completeness import incomplete_images
from app.settings import cores
from app.store import file_uses, images, revisions
from app.store.database import batches
from app.store.images import Image
from app.store.marking import WRONG_STORE

FEW_ORPHANS = 10
LOST = ("missing file", "damaged file")


class Finding(NamedTuple):
    kind: str
    detail: str
    image_id: int | None = None
    repaired: bool = False


def verify(
    collection: Collection, extractor: Extractor, jobs: Jobs, *, repair: bool = False
) -> list[Finding]:
    """It is safe beside a running service. A repair never deletes an image."""
    files = collection.files
    names = set(files.storage.names())
    catalogue = collection.catalogue()
    with files.frozen(), collection.database.frozen() as db:
        findings = list(_check_images(db, files, catalogue, jobs))
        index_faults = list(collection.indexes.faults(db, catalogue))
        used = set(file_uses.all_used(db))
    findings += _check_store(files, names - used, len(used), repair)
    if repair:
        with collection.database.writing() as db:
            file_uses.want_again(
                db, [each.image_id for each in findings if each.image_id and each.kind in LOST]
            )
        findings = [
            _extract_again(collection, extractor, finding) if finding.kind == "incomplete" else finding
            for finding in findings
        ]
        if index_faults:
            with collection.changing() as change:
                revisions.restart_followers(change.db)
            collection.indexes.clear_snapshots()
    return [*findings, *(Finding("index", fault, repaired=repair) for fault in index_faults)]


def _check_store(files: FileStore, unused: set[str], used: int, repair: bool) -> Iterator[Finding]:
    for place in files.storage.other_collections():
        yield Finding(
            "unknown files",
            f"{place} holds the files of a collection that this database does not know. If the database was "
            "emptied or is the wrong one, restore it or name the right one. Otherwise move those files away.",
        )
    if not files.mark.matches():
        if files.mark.has_files():
            yield Finding("wrong store", WRONG_STORE)
        return
    # Each is looked at again, since it may belong to an upload or a deletion that was under way.
    orphans = list(files.orphans_among(sorted(unused)))
    if len(orphans) > max(FEW_ORPHANS, used):
        yield Finding(
            "unknown files",
            f"No image uses {len(orphans)} of the stored files, which is most of them, so they are kept. "
            "If the database was emptied or put back in time, restore it. Otherwise add them again.",
        )
        return
    removed = files.remove_unused(orphans) if repair else set()
    for name in orphans:
        yield Finding("orphan", f"No image uses the file {name}.", repaired=name in removed)


def _check_images(db: Connection, files: FileStore, catalogue: Catalogue, jobs: Jobs) -> Iterator[Finding]:
    ids = revisions.all_image_ids(db)
    with jobs.run("verify", "the collection", len(ids)) as job:
        for batch in batches(ids):
            for image_id in incomplete_images(db, batch, catalogue.computed):
                yield Finding("incomplete", f"Image {image_id} lacks its thumbnail or some values.", image_id)
            yield from _check_files(db, files, batch)
            job.advance(by=len(batch))


def _check_files(db: Connection, files: FileStore, ids: Sequence[int]) -> Iterator[Finding]:
    def check(some: Sequence[Image]) -> list[Finding]:
        return [finding for image in some if (finding := _check_file(files, image))]

    # A task for each file would cost more than hashing a small one.
    for findings in in_parallel(
        check, batches(images.in_order(db, ids), 50), max(cores(), files.storage.readers)
    ):
        yield from findings


def _check_file(files: FileStore, image: Image) -> Finding | None:
    if image.in_place:
        try:
            files.stream(image)  # This checks the hash.
        except OriginalMissing as problem:
            return Finding("absent original", str(problem), image.id)
        return None
    data = files.storage.read(image.sha256)
    if data is None:
        return Finding("missing file", f"The file of image {image.id} is missing. Add it again.", image.id)
    if hashlib.sha256(data).hexdigest() != image.sha256:
        return Finding("damaged file", f"The file of image {image.id} has changed. Add it again.", image.id)
    return None


def _extract_again(collection: Collection, extractor: Extractor, finding: Finding) -> Finding:
    try:
        with collection.database.reading() as db:
            image = images.get(db, finding.image_id or 0)
        data = collection.files.read(image)
        if hashlib.sha256(data).hexdigest() != image.sha256:
            return finding
        description = extractor.describe(data, collection.catalogue().computed)
        with collection.changing() as change:
            current = images.get(change.db, image.id)
            if current.sha256 == image.sha256:
                storing.read_again(change, current, description)
    except Problem as problem:
        return finding._replace(repaired=isinstance(problem, NotFound))
    return finding._replace(repaired=True)
