"""Writing a million images quickly, with none of the safety that a real collection needs.

Python sends one row for each image to a scratch table, and the database makes all the image's rows from it.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import orjson
from sqlalchemy import Connection, text

from app.store import copies, revisions, values
from app.store.database import Database, reserve_image_ids
from features.descriptor import Descriptor, Floats
from features.extract import Description
from features.fingerprint import FINGERPRINT, SIZE, pack
from features.keypoints import KEYPOINTS
from features.thumbnail import preview

WITH_THUMBNAILS = 100_000
"""Later images get a blank one, since a million thumbnails take longer to write than all the rest."""

PREPARING = {
    "sqlite": (
        "PRAGMA journal_mode = OFF",
        "PRAGMA synchronous = OFF",
        "PRAGMA foreign_keys = OFF",
        "PRAGMA temp_store = MEMORY",
        "PRAGMA cache_size = -500000",
        "CREATE TEMP TABLE arriving (id integer PRIMARY KEY, key, sha256, tags, metadata, picture, data)",
    ),
    "postgresql": (
        "SET synchronous_commit = off",
        "SET session_replication_role = replica",  # Foreign keys go unchecked.
        "SET idle_in_transaction_session_timeout = 0",
        "SET temp_buffers = '128MB'",
        "SET work_mem = '128MB'",
        """CREATE TEMP TABLE arriving (
            id bigint PRIMARY KEY, key text, sha256 text, tags json, metadata json, picture bigint, data bytea
        )""",
        "ALTER TABLE arriving ALTER data SET STORAGE PLAIN",
    ),
}
SPREADING = (
    """INSERT INTO images (id, key, name, sha256, media_type, width, height, tags, metadata, in_place,
            created_at, revision, values_revision)
        SELECT id, key, id || '.jpg', sha256, 'image/jpeg', 384, 256, tags, metadata, true,
            '2027-01-01 00:00:00.000000', :revision, :revision
        FROM arriving""",
    """INSERT INTO feature_values (image_id, feature, version, data)
        SELECT id, feature, version, substr(data, start, length)
        FROM arriving CROSS JOIN parts ORDER BY id, feature""",
    """INSERT INTO thumbnails (image_id, data)
        SELECT id, (SELECT data FROM pictures WHERE number = picture) FROM arriving""",
    # The images have no originals to compare, so each is recorded as a copy of nothing.
    """INSERT INTO copies (image_id, leader_id, sha256, size, pixels, unread, revision)
        SELECT id, id, sha256, 0, 1, false, :revision FROM arriving""",
)


def write_images(
    database: Database,
    seeds: Sequence[Description],
    descriptors: Sequence[Descriptor],
    chunks: Iterable[Floats],
) -> None:
    """Fill an empty collection with in-place images whose originals are absent.

    Each row of the chunks holds an image's values, feature after feature. The thumbnails are those of the seeds.
    Only the first images have keypoints, one for each seed.
    """
    with _unsafe_transaction(database) as db:
        revision = revisions.advance(db).revision
        _write_parts(db, descriptors)
        _write_pictures(db, seeds)
        count = 0
        for chunk in chunks:
            _send(db, _rows(count + 1, chunk, len(seeds)))
            for statement in SPREADING:
                db.execute(text(statement), {"revision": revision})
            db.exec_driver_sql("DELETE FROM arriving" if database.file else "TRUNCATE arriving")
            count += len(chunk)
        keypoints = {id: seed.values[KEYPOINTS.name].data for id, seed in enumerate(seeds[:count], 1)}
        values.put_feature(db, KEYPOINTS.name, KEYPOINTS.version, keypoints)
        reserve_image_ids(db, count)
        copies.set_progress(db, revision)


@contextmanager
def _unsafe_transaction(database: Database) -> Iterator[Connection]:
    database.close()  # SQLite changes its journal only for a lone connection.
    with database.reading() as db:
        for statement in (*PREPARING[db.dialect.name], "BEGIN"):
            db.exec_driver_sql(statement)
        yield db
        db.exec_driver_sql("COMMIT")
        if not database.file:  # Postgres would otherwise do these while it is being timed.
            db.exec_driver_sql("VACUUM ANALYZE")
            db.exec_driver_sql("CHECKPOINT")
    database.close()
    database.prepare()


def _write_parts(db: Connection, descriptors: Sequence[Descriptor]) -> None:
    """Where each feature lies in the `data` of an arriving image."""
    db.exec_driver_sql(
        "CREATE TEMP TABLE parts (feature text PRIMARY KEY, version text, start int, length int)"
    )
    lengths = {descriptor: 4 * descriptor.size for descriptor in descriptors}
    start = 1
    for feature, length in (lengths | {FINGERPRINT: len(_fingerprint(np.zeros(SIZE)))}).items():
        part = {"feature": feature.name, "version": feature.version, "start": start, "length": length}
        db.execute(text("INSERT INTO parts VALUES (:feature, :version, :start, :length)"), part)
        start += length


def _write_pictures(db: Connection, seeds: Sequence[Description]) -> None:
    db.exec_driver_sql("CREATE TEMP TABLE pictures (number bigint PRIMARY KEY, data bytea)")
    blank = preview(np.zeros((16, 16, 3), np.uint8))
    thumbnails = [blank, *(seed.thumbnail for seed in seeds)]
    rows = [{"number": number, "data": data} for number, data in enumerate(thumbnails)]
    db.execute(text("INSERT INTO pictures VALUES (:number, :data)"), rows)


def _rows(first_id: int, chunk: Floats, pictures: int) -> Iterator[tuple[Any, ...]]:
    spectra = np.random.default_rng(first_id).normal(0, 0.15, (len(chunk), SIZE))
    for id, (floats, spectrum) in enumerate(zip(chunk.astype("<f4"), spectra, strict=True), first_id):
        n = id - 1
        metadata = {"price": n % 100, "product": f"p{n // 3}", "weight": n * 0.6180339887498949 % 1}
        yield (
            id,
            f"sku-{n}",
            hashlib.sha256(b"%d" % id).hexdigest(),
            '["common"]' if n % 100 else '["rare"]',
            orjson.dumps(metadata).decode(),
            1 + n % pictures if id <= WITH_THUMBNAILS else 0,
            floats.tobytes() + _fingerprint(spectrum),
        )


def _fingerprint(spectrum: Floats) -> bytes:
    return pack([0, 0, 1, 1], spectrum, spectrum)


def _send(db: Connection, rows: Iterable[tuple[Any, ...]]) -> None:
    driver = db.connection.driver_connection
    if db.dialect.name == "sqlite":
        driver.executemany("INSERT INTO arriving VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        return
    with driver.cursor().copy("COPY arriving FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(["int8", "text", "text", "text", "text", "int8", "bytea"])
        for row in rows:
            copy.write_row(row)
