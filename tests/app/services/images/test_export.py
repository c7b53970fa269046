import csv

import numpy as np
import orjson
import pytest

from app.errors import Invalid
from app.services.filters import Filters
from app.settings import Settings
from features.names import NPZ_ARRAYS
from tests.support.chores import add_paths
from tests.support.feeds import done, opened_shop
from tests.support.pictures import photo

FIT_CELLS = {
    "price": -1.234,
    "Code": "12",
    "ean": "4.00638E+12",
    "sold": True,
    "added": "2024-01-31",
    "due": "01/02/2024",
    "=cmd": '=HYPERLINK("x");@y',
    "key": " Größe\n",
    "metadata.x": "",
}
NEEDS_JSON = {"sizes": [38, {"a": None}], "none": None, "big": 2**62, "mixed": 1}


@pytest.fixture
def shop(sqlite_settings, tmp_path):
    with opened_shop(sqlite_settings, tmp_path / "shop") as shop:
        shop.upload(1, key="+1", name="-a.jpg", tags=["@x", "a,b"], metadata=FIT_CELLS)
        shop.upload(2, name="b.jpg", tags=["plain"], metadata=NEEDS_JSON)
        shop.upload(3, key="c", name="b.jpg", metadata={"mixed": "one"})
        yield shop


@pytest.fixture
def other(tmp_path):
    with opened_shop(Settings(data=tmp_path / "other"), tmp_path / "other-shop") as shop:
        yield shop


def contents(shop):
    return {image.sha256: (image.name, image.tags, image.metadata) for image in shop.images()}


@pytest.mark.parametrize("copied", [True, False])
def test_json_lines_reach_another_collection_without_loss(shop, other, tmp_path, copied):
    shop.export(tmp_path / "shop/all.jsonl", copy_to=tmp_path / "copies" if copied else None)
    assert done(other.sync_file(tmp_path / "shop/all.jsonl")) == {"added": 3}
    assert contents(other) == contents(shop)


def test_csv_reads_back_and_holds_no_formula(shop, other, tmp_path):
    shop.export(tmp_path / "all.csv", copy_to=tmp_path / "copies")
    with (tmp_path / "all.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == ["-1.234"]
    other.sync_file(tmp_path / "all.csv")
    assert contents(other)[shop[1].sha256] == contents(shop)[shop[1].sha256]
    assert other["+1"].metadata == FIT_CELLS


@pytest.mark.parametrize("name", ["all.csv", "all.jsonl"])
def test_syncing_an_export_back_changes_nothing(shop, tmp_path, name):
    add_paths(shop, [shop.folder / "6.jpg"], in_place=True)
    (shop.folder / "6.jpg").unlink()
    before = shop.images()
    shop.export(tmp_path / name)
    for _ in range(2):
        assert done(shop.sync_file(tmp_path / name)) == {"unchanged": 4}
    assert shop.images() == before


def test_an_edited_export_and_then_a_narrower_one_lose_no_field(shop, tmp_path):
    path = tmp_path / "edit.csv"
    shop.export(path)
    path.write_bytes(path.read_bytes().replace(b"-1.234", b"5"))
    assert done(shop.sync_file(path)) == {"changed": 1, "unchanged": 2}
    shop.export(path, Filters(tag=["plain"]))
    assert done(shop.sync_file(path)) == {"unchanged": 1}
    assert shop["+1"].metadata == FIT_CELLS | {"price": 5}


def test_a_key_made_from_an_id_names_no_image_of_another_collection(shop, other, tmp_path):
    own = [other.upload(seed) for seed in (7, 8)]
    shop.export(tmp_path / "all.csv", Filters(tag=["plain"]))
    assert done(other.sync_file(tmp_path / "all.csv")) == {"added": 1}
    assert other.images()[:2] == own
    assert other.images()[2].key.startswith("image-2-")


def test_copies_have_safe_names_and_overwrite_nothing(shop, tmp_path):
    names = ["../../up.jpg", "/etc/x", "..", "CON.jpg", "a\\b\x1b.html", "é" * 500 + ".JPEG", "link.jpg"]
    for seed, name in enumerate(names, 10):
        shop.upload(seed, name=name)
    folder = tmp_path / "copies"
    folder.mkdir()
    (folder / "b.jpg").write_text("mine")
    (folder / "link.jpg").symlink_to(tmp_path / "nowhere")
    for _ in range(2):
        assert shop.export(tmp_path / "all.jsonl", copy_to=folder) == (10, 10, {})
    assert {path.name for path in folder.iterdir()} == {
        *("a.jpg", "b.jpg", "b-2.jpg", "b-3.jpg", "up.jpg", "etc_x.jpg", "image.jpg", "CON_.jpg"),
        *("a_b_.html.jpg", "é" * 100 + ".JPEG", "link.jpg", "link-10.jpg"),
    }
    assert ((folder / "b.jpg").read_text(), (folder / "b-3.jpg").read_bytes()) == ("mine", photo(3))
    assert not (tmp_path / "nowhere").exists()


def test_an_absent_original_is_named_and_the_rest_are_copied(shop, tmp_path):
    shop.collection.files.storage.remove(shop[2].sha256)
    exported = shop.export(tmp_path / "all.csv", copy_to=tmp_path / "copies")
    assert (exported.images, exported.copied, list(exported.failures)) == (3, 2, [2])


def test_the_npz_has_labels_and_stays_small(shop, tmp_path):
    shop.export(tmp_path / "short.npz", copy_to=tmp_path / "copies")
    shop.edit("c", name="x" * 600)
    shop.export(tmp_path / "long.npz")
    assert (tmp_path / "long.npz").stat().st_size < 1.05 * (tmp_path / "short.npz").stat().st_size
    with np.load(tmp_path / "short.npz", allow_pickle=False) as file:
        assert set(file.files) == {*NPZ_ARRAYS, *file["features"]}
        assert file["names"].tolist() == ["-a.jpg", "b.jpg", "b.jpg"]
        assert [orjson.loads(str(text)) for text in file["tags"]] == [["@x", "a,b"], ["plain"], []]
        assert orjson.loads(str(file["metadata"][1])) == NEEDS_JSON
        assert all(len(file[name]) == 3 for name in file["features"])
    shop.export(tmp_path / "none.npz", Filters(tag=["unused"]))
    with np.load(tmp_path / "none.npz") as file:
        assert file["names"].shape == file["ids"].shape == (0,)


def test_what_export_refuses(shop, tmp_path):
    for path, options, message in (
        (shop.collection.folder / "lookalike.db", {}, "part of a collection"),
        (tmp_path / "a.csv", {"copy_to": shop.collection.folder / "files"}, "part of a collection"),
        (tmp_path / "a.csv", {"copy_to": shop.folder / "1.jpg"}, "not a folder"),
        (tmp_path / "a.csv", {"raw_values": True}, "--values"),
        (tmp_path / "a.xlsx", {}, "End its name"),
    ):
        with pytest.raises(Invalid, match=message):
            shop.export(path, **options)
