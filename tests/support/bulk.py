"""Thousands of images at once, written straight to the database."""

import hashlib

import numpy as np
from sqlalchemy import insert

from app.services.catalogue.values import as_matrices
from app.store import copies, images
from app.store.database import highest_image_id, reserve_image_ids
from app.store.tables.columns import now
from app.store.tables.features import feature_values
from app.store.tables.images import images as image_table
from app.store.tables.images import thumbnails as thumbnail_table
from features.descriptor import Descriptor
from features.fingerprint import FINGERPRINT, SIZE, pack


def descriptors_of(collection):
    """The features whose values are floats, and so can be blended."""
    return [feature for feature in collection.catalogue().computed if isinstance(feature, Descriptor)]


def add_blends(service, one, other, shares, labels=None):
    """An image for each share, whose values lie that far from those of one picture towards the other's."""
    descriptors = descriptors_of(service.collection)
    described = [service.runtime.extractor.describe(data, descriptors) for data in (one, other)]
    ends = as_matrices([description.values for description in described], descriptors)
    shares = np.asarray(shares, np.float32)[:, None]
    values = {name: start + shares * (end - start) for name, (start, end) in ends.items()}
    return insert_images(service.collection, values, [described[0].thumbnail], labels or [{}] * len(shares))


def insert_images(collection, values, thumbnails, labels):
    """Write in-place images whose originals are absent, and return their ids.

    `values` holds a row for each image, by the name of the feature. A row is an array of floats, or bytes.
    Each of `labels` may give any column, such as `key`, `tags` or `metadata`.
    """
    blank = images.Image(0, None, "", "", "image/jpeg", 384, 256, [], {}, True, now())
    with collection.changing() as (db, revision, catalogue):
        first = highest_image_id(db) + 1
        ids = list(range(first, first + len(labels)))
        shared = {name: getattr(blank, name) for name in images.COLUMNS}
        shared |= {"revision": revision, "values_revision": revision}
        image_rows = [
            shared
            | {"id": i, "name": f"{i}.jpg", "sha256": hashlib.sha256(b"%d" % i).hexdigest()}
            | dict(label)
            for i, label in zip(ids, labels, strict=True)
        ]
        value_rows = [
            {
                "image_id": i,
                "feature": name,
                "version": catalogue.entries[name].version,
                "data": _data(rows[row]),
            }
            for row, i in enumerate(ids)
            for name, rows in values.items()
        ]
        db.execute(insert(image_table), image_rows)
        _set_apart(
            db,
            [row for row, label in zip(image_rows, labels, strict=True) if "sha256" not in label],
            revision,
        )
        db.execute(insert(feature_values), value_rows)
        db.execute(
            insert(thumbnail_table), [{"image_id": i, "data": thumbnails[i % len(thumbnails)]} for i in ids]
        )
        reserve_image_ids(db, ids[-1])
    return ids


def _set_apart(db, image_rows, revision):
    """These images have no pictures to compare, so each is recorded as a copy of nothing."""
    rng = np.random.default_rng(revision)
    copies.put(db, [copies.Copy(row["id"], row["id"], row["sha256"], 0, 1) for row in image_rows], revision)
    shared = {"feature": FINGERPRINT.name, "version": FINGERPRINT.version}
    fingerprints = [
        shared | {"image_id": row["id"], "data": pack([0, 0, 1, 1], spectrum, spectrum)}
        for row, spectrum in zip(image_rows, rng.normal(0, 0.15, (len(image_rows), SIZE)), strict=True)
    ]
    if fingerprints:
        db.execute(insert(feature_values), fingerprints)


def _data(row):
    return row if isinstance(row, bytes) else row.astype("<f4").tobytes()
