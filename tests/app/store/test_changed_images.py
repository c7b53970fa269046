import pytest

from app.store import changed_images, images
from app.store.tables.images import images as table
from tests.support.bulk import insert_images
from tests.support.servers import opened


@pytest.mark.parametrize("page", [2, 5, 6])
def test_changes_are_the_same_in_pages_of_any_size(settings, monkeypatch, page):
    monkeypatch.setattr(changed_images, "PAGE", page)
    with opened(settings, declared=True) as (collection, _):
        insert_images(collection, {"facts": [b"{}"] * 9}, [b""], [{}] * 9)
        before = collection.head().revision
        for ids in ([9, 4], [1, 7, 2]):
            with collection.changing() as change:
                images.stamp(change.db, ids, change.revision, for_indexes=False)
        with collection.database.reading() as db:
            changed = changed_images.since(db, table.c.revision, before)
            assert list(changed) == sorted(images.by_ids(db, changed)) == [1, 2, 4, 7, 9]
