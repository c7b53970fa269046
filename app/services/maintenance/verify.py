"""Checking files against their hashes, rows against files, and the indexes against rows."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from app.errors import NotFound, OriginalMissing, Problem
from app.runtime.extraction import Extractor
from app.runtime.jobs import Jobs, in_parallel
from app.services.catalogue.catalogue import Catalogue
from app.services.collection import Collection
from app.services.file_store import FileStore
from app.services.images import storing
from app.settings import cores
from app.store import file_uses, gaps, images, revisions, thumbnails, values
from app.store.database import batches
from app.store.images import Image
from features.descriptor import Descriptor, Feature


class Finding(NamedTuple):
    kind: str
    detail: str
    image_id: int | None = None
    repaired: bool = False


def verify(
    collection: Collection, extractor: Extractor, jobs: Jobs, *, repair: bool = False
) -> list[Finding]:
    """It is safe beside a running service. A repair never deletes an image."""
    names = set(collection.files.storage.names())
    catalogue = collection.catalogue()
    with collection.files.frozen(), collection.database.frozen() as db:
        findings = list(_check_images(db, collection.files, catalogue, jobs))
        index_faults = list(collection.indexes.faults(db, catalogue))
        unused = names - set(file_uses.all_used(db))
    # Each is looked at again, since it may belong to an upload or a deletion that was under way.
    orphans = [name for name in sorted(unused) if collection.files.is_orphan(name)]

    if repair:
        findings = [
            _extract_again(collection, extractor, finding) if finding.kind == "incomplete" else finding
            for finding in findings
        ]
        if index_faults:
            with collection.changing() as change:
                revisions.restart_followers(change.db)
            collection.indexes.clear_snapshots()
        for name in orphans:
            collection.files.remove_orphan(name)
    return [
        *findings,
        *(Finding("index", fault, repaired=repair) for fault in index_faults),
        *(Finding("orphan", f"No image uses the file {name}.", repaired=repair) for name in orphans),
    ]


def _check_images(db: Connection, files: FileStore, catalogue: Catalogue, jobs: Jobs) -> Iterator[Finding]:
    ids = revisions.all_image_ids(db)
    with jobs.run("verify", "the collection", len(ids)) as job:
        for batch in batches(ids):
            found = images.in_order(db, batch)
            complete = _with_every_feature(db, batch, catalogue.computed) & thumbnails.present(db, batch)
            file_faults = in_parallel(partial(_check_file, files), found, cores())
            for image, fault in zip(found, file_faults, strict=True):
                if fault:
                    yield fault
                if image.id not in complete:
                    detail = f"Image {image.id} lacks its thumbnail or some values."
                    yield Finding("incomplete", detail, image.id)
                job.advance()


def _with_every_feature(db: Connection, ids: Sequence[int], features: Sequence[Feature]) -> set[int]:
    """Those of the images that have, of each feature, either a sound value or a gap that the backfill knows of."""
    by_name = {feature.name: feature for feature in features}
    stored = values.read(db, ids, {feature.name: feature.version for feature in features})
    accounted_for = {(image_id, name) for image_id, name, data in stored if _is_sound(by_name[name], data)}
    accounted_for |= gaps.of_images(db, ids)
    return {image_id for image_id in ids if all((image_id, name) in accounted_for for name in by_name)}


def _is_sound(feature: Feature, data: bytes) -> bool:
    if not isinstance(feature, Descriptor):
        return True
    return len(data) == 4 * feature.size and bool(np.isfinite(np.frombuffer(data, "<f4")).all())


def _check_file(files: FileStore, image: Image) -> Finding | None:
    try:
        data = files.read(image)
    except OriginalMissing as problem:
        return Finding("absent original" if image.in_place else "missing file", str(problem), image.id)
    if hashlib.sha256(data).hexdigest() != image.sha256:
        detail = f"The file of image {image.id} has changed. Upload it again."
        return Finding("damaged file", detail, image.id)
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
