import hashlib

import numpy as np
from sqlalchemy import delete, func, select, update

from app.services.indexes.vector_rows import FEW_ROWS
from app.services.maintenance.background import tidy
from app.store.tables.features import feature_values
from app.store.tables.images import thumbnails
from features.texture.gabor import GABOR
from tests.support.bulk import add_blends
from tests.support.chores import verify
from tests.support.pictures import photo
from tests.support.servers import serving

VALUES = feature_values


def kinds(findings):
    return sorted((finding.kind, finding.image_id, finding.repaired) for finding in findings)


def file_of(settings, data):
    return next(settings.data.glob(f"files/*/*/{hashlib.sha256(data).hexdigest()}"))


def test_each_kind_of_harm_is_found_and_only_repair_changes_anything(service, settings):
    collection = service.collection
    damaged, missing, no_values, no_thumbnail, sound = service.add_photos(range(5))
    assert verify(service) == []
    file_of(settings, photo(0)).write_bytes(b"other bytes")
    file_of(settings, photo(1)).unlink()
    collection.files.storage.put(hashlib.sha256(b"stray").hexdigest(), b"stray")
    with collection.database.writing() as db:
        db.execute(delete(VALUES).where(VALUES.c.image_id == no_values, VALUES.c.feature == GABOR.name))
        db.execute(delete(thumbnails).where(thumbnails.c.image_id == no_thumbnail))

    lost = [("damaged file", damaged, False), ("missing file", missing, False)]
    for repair in (False, False, True):
        mendable = [
            ("incomplete", no_values, repair),
            ("incomplete", no_thumbnail, repair),
            ("orphan", None, repair),
        ]
        assert kinds(verify(service, repair=repair)) == sorted(lost + mendable)
    assert kinds(verify(service)) == lost

    assert service.add_photos(range(2)) == [damaged, missing]
    assert verify(service) == []
    assert len(service.nearest(id=sound)) == 4


def test_an_index_that_disagrees_with_the_rows_is_found_and_rebuilt(service):
    collection = service.collection
    first, second, *_ = add_blends(service, photo(0), photo(1), np.linspace(0, 1, FEW_ROWS + 9))
    collection.maintain_indexes()
    assert {finding.kind for finding in verify(service)} <= {"absent original", "incomplete"}
    with collection.database.writing() as db:
        lopsided = np.eye(16, dtype="<f4")[0].tobytes()
        db.execute(
            update(VALUES)
            .where(VALUES.c.image_id == second, VALUES.c.feature == GABOR.name)
            .values(data=lopsided)
        )

    assert service.nearest(id=first, k=1) == [second]
    assert ("index", None, True) in kinds(verify(service, repair=True))
    assert service.nearest(id=first, k=1) != [second]


def test_a_deleted_image_leaves_nothing_behind(sqlite_settings):
    with serving(sqlite_settings) as service:
        kept, gone = service.add(photo(0)), service.add(photo(1), "a-private-name")
        values = np.float32(service.call("GET", f"/images/{gone}/features")["features"]["gabor"]["values"])
        traces = [
            b"a-private-name",
            values.tobytes(),
            photo(1)[-200:],
            service.get(f"/images/{gone}/thumbnail").content[-200:],
        ]

        def found():
            stored = b"".join(path.read_bytes() for path in sqlite_settings.data.rglob("*") if path.is_file())
            return [trace in stored for trace in traces]

        assert sum(found()) >= 3
        service.call("DELETE", f"/images/{gone}")
        tidy(service.collection)
        assert not any(found())
        with service.collection.database.reading() as db:
            assert db.scalars(select(func.distinct(VALUES.c.image_id))).all() == [kept]
