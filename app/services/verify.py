"""Checking files against their hashes, rows against files, and the index against rows."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from app.errors import NotFound, OriginalMissing, Problem
from app.services.collection import Collection
from app.services.feature_set import stored_values
from app.services.ingest import replace_description
from app.services.progress import in_parallel
from app.settings import cores
from app.store import images, revisions, tables, values
from app.store.database import batches
from app.store.images import Image
from retrieval.scan.index import Index
from retrieval.scan.snapshot import DamagedSnapshot, Snapshot


class Finding(NamedTuple):
    kind: str
    detail: str
    image_id: int | None = None
    repaired: bool = False


def verify(collection: Collection, *, repair: bool = False) -> list[Finding]:
    """Safe beside a running service. A repair holds the revision lock, and never deletes an image."""
    names = set(collection.files.names())
    with collection.database.sole("files", wait=True), collection.database.frozen() as db:
        ids = revisions.since(db, tables.images.c.revision, 0).changed
        findings = list(_check_images(collection, db, ids))
        index_findings = list(_check_index(collection, db, ids))
        names -= set(images.stored_files(db))
    if repair:
        findings = [_redo(collection, each) if each.kind == "incomplete" else each for each in findings]
        if index_findings:
            with collection.changing() as (db, _):
                revisions.restart_followers(db)
            collection.index.cache.clear()
    return [
        *findings,
        *(finding._replace(repaired=repair) for finding in index_findings),
        *_orphans(collection, sorted(names), repair),
    ]


def _check_images(collection: Collection, db: Connection, ids: Sequence[int]) -> Iterator[Finding]:
    head = revisions.head(db)
    active = [descriptor for descriptor in collection.features.wanted(head) if descriptor.key in head.active]
    with collection.jobs.run("verify", "the collection", len(ids)) as job:
        for batch in batches(ids):
            found = images.in_order(db, batch)
            whole = values.complete(db, batch, {descriptor.key: descriptor.size for descriptor in active})
            whole &= images.with_thumbnails(db, batch)
            for image, fault in zip(
                found, in_parallel(lambda i: _check_file(collection, i), found, cores()), strict=True
            ):
                if fault:
                    yield fault
                if image.id not in whole:
                    yield Finding(
                        "incomplete", f"Image {image.id} lacks its thumbnail or some values.", image.id
                    )
                job.advance()


def _check_file(collection: Collection, image: Image) -> Finding | None:
    try:
        with collection.database.reading() as db:
            data = collection.original(db, image)
    except OriginalMissing as problem:
        return Finding("absent original" if image.in_place else "missing file", str(problem), image.id)
    if hashlib.sha256(data).hexdigest() != image.sha256:
        return Finding(
            "damaged file", f"The file of image {image.id} has changed. Upload it again.", image.id
        )
    return None


def _check_index(collection: Collection, db: Connection, ids: Sequence[int]) -> Iterator[Finding]:
    space = collection.features.space(revisions.head(db))
    for revision, path in collection.index.cache.snapshots(db, space):
        try:
            index = Index.over(Snapshot.read(path))
        except DamagedSnapshot as error:
            if path.exists():  # or the service has just replaced it
                yield Finding("index", f"The snapshot {error}.")
            continue
        later = np.concatenate([[], *revisions.since(db, tables.images.c.values_revision, revision)])
        settled = np.setdiff1d(ids, later).astype(np.int64)
        agrees = np.array_equal(settled, np.setdiff1d(index.ids, later)) and all(
            np.allclose(
                index.vectors(np.array(batch)),
                space.vectors(stored_values(db, batch, space.descriptors.values())),
                atol=1e-5,
                equal_nan=True,
            )
            for batch in batches(settled.tolist())
        )
        if not agrees:
            yield Finding("index", f"The snapshot {path.name} disagrees with the database.")


def _redo(collection: Collection, finding: Finding) -> Finding:
    try:
        with collection.changing() as (db, head):
            image = images.get(db, finding.image_id or 0)
            data = collection.original(db, image)
            if hashlib.sha256(data).hexdigest() != image.sha256:
                return finding
            replace_description(
                db, head, image.id, collection.extractor.describe(data, collection.features.wanted(head))
            )
    except Problem as problem:
        return finding._replace(repaired=isinstance(problem, NotFound))
    return finding._replace(repaired=True)


def _orphans(collection: Collection, names: Sequence[str], repair: bool) -> Iterator[Finding]:
    """Each is looked at again, since it may belong to an upload or a deletion that was under way."""
    for name in names:
        with collection.database.writing() if repair else collection.database.reading() as db:
            if repair:
                revisions.advance(db)
            if (
                images.uses_file(db, name)
                or images.is_discarded(db, name)
                or not collection.files.exists(name)
            ):
                continue
            if repair:
                collection.files.remove(name)
        yield Finding("orphan", f"No image uses the file {name}.", repaired=repair)
