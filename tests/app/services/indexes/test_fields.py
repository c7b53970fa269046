"""The index of fields across restarts."""

import pytest
from sqlalchemy import update

from app.services.filters import Filters
from app.services.indexes.fields import indexer
from app.store import images
from app.store.tables.images import images as table
from tests.support.bulk import insert_images
from tests.support.servers import opened


@pytest.fixture
def snapshotted(settings, monkeypatch):
    """Settings of the images 1 to 4, which are all in a snapshot."""
    monkeypatch.setattr(indexer, "FEW_IMAGES", 0)
    labels = [{"metadata": {"price": 5}}] * 3 + [{"metadata": {"owner": "a secret"}}]
    with opened(settings, declared=True) as (collection, _):
        insert_images(collection, {"facts": [b"{}"] * 4}, [b""], labels)
        collection.maintain_indexes()
    monkeypatch.undo()
    return settings


def passing(collection, *where):
    with collection.view() as view:
        return view.allowed(Filters(where=where)).nonzero()[0].tolist()


def snapshot_bytes(settings):
    return b"".join(file.read_bytes() for file in settings.data.glob("index/*-fields/*/*"))


def faults(collection):
    with collection.database.reading() as db:
        return list(collection.indexes.fields.faults(db))


def test_a_new_process_reads_only_the_images_that_changed_since_the_snapshot(snapshotted, monkeypatch):
    with opened(snapshotted) as (collection, _), collection.changing() as change:
        images.save(change.db, [images.get(change.db, 2)._replace(metadata={"price": 50})], change.revision)
    read, terms_of = [], indexer.image_terms
    monkeypatch.setattr(indexer, "image_terms", lambda image: read.append(image.id) or terms_of(image))
    with opened(snapshotted) as (collection, _):
        assert (passing(collection), read) == ([1, 2, 3, 4], [])
        assert passing(collection, "price<9") == [1, 3]
        assert all(passing(collection, f"made-up-{n}=1") == [] for n in range(100))
        assert read == [2]
        assert faults(collection) == []


def test_tidying_leaves_no_trace_of_a_removed_image(snapshotted):
    assert b"a secret" in snapshot_bytes(snapshotted)
    with opened(snapshotted) as (collection, _):
        with collection.changing() as change:
            images.remove(change.db, images.get(change.db, 4), change.revision)
        collection.maintain_indexes(tidy=True)
        assert passing(collection, "price=5") == [1, 2, 3]
    assert b"a secret" not in snapshot_bytes(snapshotted)


def test_a_snapshot_that_is_wrong_or_damaged_is_found(snapshotted):
    with opened(snapshotted) as (collection, _):
        with collection.database.writing() as db:
            db.execute(update(table).where(table.c.id == 1).values(metadata={"price": 6}))
        assert ["disagrees" in fault for fault in faults(collection)] == [True]
        next(snapshotted.data.glob("index/*-fields/*/text.npy")).write_bytes(b"junk")
        assert ["cannot be read" in fault for fault in faults(collection)] == [True]
        assert passing(collection, "price=6") == [1]
