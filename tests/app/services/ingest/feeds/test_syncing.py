import hashlib
import os
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.errors import Conflict
from app.services.images import merging, removing
from app.services.ingest.feeds import syncing
from app.services.maintenance.verify import verify
from app.store import feeds
from tests.support.feeds import done, opened_shop
from tests.support.pictures import photo

A, B, C = "a,1.jpg,shoes,10", "b,2.jpg,shoes|sale,20", "c,3.jpg,,30"


@pytest.fixture
def shop(sqlite_settings, tmp_path):
    with opened_shop(sqlite_settings, tmp_path / "shop") as shop:
        yield shop


def sha256(seed):
    return hashlib.sha256(photo(seed)).hexdigest()


def test_the_collection_follows_the_feed_and_keeps_what_the_user_added(settings, tmp_path):
    with opened_shop(settings, tmp_path / "shop") as shop:
        assert done(shop.sync(A, B, C)) == {"added": 3}
        shop.edit("b", name="Boot", add_tags=["mine", "new"], metadata={"note": "x", "price": 1})
        first_id = shop["a"].id

        summary = shop.sync("a,4.jpg,shoes,", "b,2.jpg,shoes|new,20", "d,5.jpg,,5")
        assert done(summary) == {"added": 1, "changed": 2, "removed": 1}
        a, b = shop["a"], shop["b"]
        assert (a.id, a.name, a.sha256, a.metadata) == (first_id, "4.jpg", sha256(4), {})
        assert (b.name, b.tags, b.metadata) == ("Boot", ["shoes", "mine", "new"], {"price": 20, "note": "x"})

        shop.sync("a,4.jpg,shoes,", "b,2.jpg,,20", "d,5.jpg,,5")
        assert (shop.keys(), shop["b"].tags) == (["a", "b", "d"], ["mine", "new"])
        assert set(shop.collection.files.storage.names()) == {sha256(2), sha256(4), sha256(5)}


def test_an_unchanged_feed_reads_no_picture_and_writes_nothing(shop):
    shop.sync(A, B)
    path, revision = shop.folder / "1.jpg", shop.collection.head().revision
    before = path.stat()
    path.write_bytes(bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert done(shop.sync(B, A)) == {"unchanged": 2}
    assert shop.collection.head().revision == revision


def test_a_file_that_changes_under_its_path(shop):
    shop.sync(A, B)
    (shop.folder / "1.jpg").write_bytes(photo(9))
    os.utime(shop.folder / "2.jpg", (0, 0))
    assert done(shop.sync(A, B)) == {"changed": 1, "unchanged": 1}
    assert shop["a"].sha256 == sha256(9)


def test_stored_files_that_were_lost_or_damaged_are_copied_again(settings, tmp_path):
    with opened_shop(settings, tmp_path / "shop") as shop:
        shop.sync(A, B, C)
        before, storage = shop.images(), shop.collection.files.storage
        storage.remove(sha256(1))
        assert "lost: 1" in shop.sync(A, B, C, dry_run=True).notes[0]
        assert storage.read(sha256(1)) is None
        assert done(shop.sync(A, B, C)) == {"unchanged": 3}
        assert storage.read(sha256(1)) == photo(1)

        storage.path(sha256(2)).write_bytes(b"rot")
        verify(shop.collection, shop.runtime.extractor, shop.runtime.jobs, repair=True)
        assert shop.sync(A, B, C).notes == []
        assert (storage.read(sha256(2)), shop.images()) == (photo(2), before)


def test_a_column_that_changes_its_type(shop):
    for cells, price in ((("1", "2"), 1), (("true", "no"), True), (("1", "n/a"), "1"), (("1", "2"), 1)):
        shop.sync(f"a,1.jpg,,{cells[0]}", f"b,2.jpg,,{cells[1]}")
        assert repr(shop["a"].metadata["price"]) == repr(price)


def test_a_bad_row_leaves_its_image_as_it_was(shop):
    shop.sync(A, B, C, "d,4.jpg,,1", "e,5.jpg,,1")
    before = shop.images()
    (shop.folder / "2.jpg").write_bytes(photo(2)[:300])
    rows = ["a,gone.jpg,x,1", "b,2.jpg,x,1", f"c,3.jpg,{'x' * 300},1", "d,https://shop.example/4.jpg,,2"]
    summary = shop.sync(*rows)
    assert done(summary) == {"refused": 4, "removed": 1}
    assert [refusal.line for refusal in summary.refusals] == [2, 3, 4, 5]
    assert "web address" in summary.refusals[-1].reason
    assert shop.images() == [image for image in before if image.key != "e"]


@pytest.mark.parametrize("broken", [",3.jpg,,30", '"c,3.jpg,,30', "c;3.jpg;;30", "c3.jpg,x,30"])
def test_nothing_is_removed_if_a_key_cannot_be_read(shop, broken):
    shop.sync(A, B, C)
    summary = shop.sync(A, B, broken, force=True)
    assert shop.keys() == ["a", "b", "c"]
    assert "Nothing is removed, since the key on line 4" in summary.notes[0]


def test_a_key_that_lost_its_zeros_is_refused(shop):
    shop.sync("007,1.jpg,,1", B, C)
    assert "was 007" in shop.sync("7,1.jpg,,1", B, C).refusals[0].reason
    assert shop.keys() == ["007", "b", "c"]


def test_removing_more_than_half_needs_force(shop):
    shop.sync(A, B, C, "d,4.jpg,,1")
    before = shop.images()
    with pytest.raises(Conflict, match="3 of the 4"):
        shop.sync("a,1.jpg,,99")
    assert "needs --force" in shop.sync(A, dry_run=True).notes[0]
    assert shop.images() == before
    assert done(shop.sync(A, B)) == {"removed": 2, "unchanged": 2}
    assert done(shop.sync(force=True)) == {"removed": 2}


def test_a_dry_run_counts_as_the_real_one_does(shop):
    shop.sync(A, B, C)
    rows, revision = ("a,4.jpg,shoes,10", "b,2.jpg,,21", "d,5.jpg,,1", "e,x.jpg,,1"), shop.collection.head()
    dry = shop.sync(*rows, dry_run=True)
    assert shop.collection.head() == revision
    assert done(dry) == done(shop.sync(*rows)) == {"added": 1, "changed": 2, "removed": 1, "refused": 1}


def test_an_upload_with_the_key_is_labelled_but_never_removed(shop):
    upload = shop.upload(1, key="a", name="mine.jpg", tags=["mine"], metadata={"note": "x"})
    assert done(shop.sync(A, B)) == {"added": 1, "changed": 1}
    assert (shop["a"].tags, shop["a"].metadata) == (["mine", "shoes"], {"note": "x", "price": 10})
    assert done(shop.sync(B)) == {"changed": 1, "unchanged": 1}
    assert shop["a"] == upload


def test_two_feeds_that_list_one_key(shop):
    shop.sync(A, B, C)

    def sync_stock(*rows):
        return shop.sync("x,5.jpg,1", "y,6.jpg,1", *rows, header="key,file,stock", file="stock.csv")

    assert "lists 1 of these keys too" in sync_stock("a,1.jpg,7").notes[0]
    assert shop["a"].metadata == {"price": 10, "stock": 7}
    shop.sync(B, C)
    assert (shop["a"].tags, shop["a"].metadata) == ([], {"stock": 7})
    sync_stock()
    assert shop.keys() == ["b", "c", "x", "y"]


def test_a_named_feed_may_move(shop):
    shop.sync(A, B, C, file="monday.csv", name="nightly")
    assert done(shop.sync(A, B, file="tuesday.csv", name="nightly")) == {"removed": 1, "unchanged": 2}


def test_images_that_the_user_deleted_merged_or_gave_another_key(shop):
    keeper = shop.upload(9)
    shop.sync(A, B, C, "d,4.jpg,,1")
    removing.remove(shop.collection, ["a", "d"])
    shop.edit("c", key="mine")
    spare = shop["b"]
    with shop.collection.changing() as change:
        merging.merge_into(change, keeper, [spare])
    os.utime(shop.folder / "2.jpg", (0, 0))

    assert done(shop.sync(A, "b,2.jpg,shoes,20")) == {"added": 1, "changed": 1}
    assert (shop["b"].id, shop["b"].sha256, shop["b"].tags) == (keeper.id, sha256(9), ["shoes"])
    shop.sync(A)
    assert shop.keys() == ["a", "b", "mine"]


def test_an_edit_made_during_a_sync_is_kept(shop, monkeypatch):
    shop.sync(A, B)
    make_plan = syncing.make_plan

    def plan_and_edit(*arguments):
        plan = make_plan(*arguments)
        shop.edit("a", add_tags=["mine"])
        removing.remove(shop.collection, ["b"])
        return plan

    monkeypatch.setattr(syncing, "make_plan", plan_and_edit)
    assert done(shop.sync("a,1.jpg,boots,10", "b,2.jpg,,1")) == {"changed": 1, "refused": 1}
    assert shop["a"].tags == ["mine", "boots"]


@pytest.mark.parametrize("step", ["put", "forget"])
def test_an_interrupted_sync_is_finished_by_the_next(shop, monkeypatch, step):
    shop.sync(A, B, C)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(feeds, step, interrupt)
        shop.sync(A, B, "d,4.jpg,,1")
    shop.sync(A, B, "d,4.jpg,,1")
    assert shop.keys() == ["a", "b", "d"]
    assert done(shop.sync(A, B)) == {"removed": 1, "unchanged": 2}


def test_two_syncs_at_once(settings, tmp_path):
    with opened_shop(settings, tmp_path / "shop") as one, opened_shop(settings, tmp_path / "shop") as other:
        shops = [one, other]
        feed = tmp_path / "shop/feed.csv"
        feed.write_text(f"key,file,tags,price\n{A}\n{B}\n{C}\n")
        with ThreadPoolExecutor(2) as pool:
            results = [done(summary) for summary in pool.map(lambda shop: shop.sync_file(feed), shops)]
        assert sorted(results, key=str) == [{"added": 3}, {"unchanged": 3}]


def test_paths_from_windows_and_from_a_mac(shop):
    (shop.folder / "img").mkdir()
    (shop.folder / "img" / unicodedata.normalize("NFD", "café.jpg")).write_bytes(photo(1))
    assert done(shop.sync("a,.\\img\\café.jpg,,", f"b,{shop.folder}/2.jpg,,")) == {"added": 2}
    assert (shop["a"].name, shop["b"].name) == ("img/café.jpg", "2.jpg")
