"""Which file is which image."""

import os
import shutil

import pytest

from app.services.images.details import Details
from app.services.images.merging import merge_into
from app.services.ingest import one_image
from tests.support.library import library_at, put
from tests.support.pictures import encode, photo, scene


@pytest.mark.parametrize(
    ("renames", "new_names"),
    [
        (["3 4", "2 3", "1 2"], "234"),
        (["1 x", "2 1", "x 2"], "213"),
        (["1 x", "2 1", "3 2", "x 3"], "312"),
    ],
)
def test_ids_follow_renamed_pictures_which_are_not_decoded_again(library, decoded, renames, new_names):
    before = library.ids()
    library.rename(*([f"{name}.jpg" for name in pair.split()] for pair in renames))
    assert library.scan().keys() <= {"moved", "known"}
    assert library.ids() == {
        f"{new}.jpg": before[f"{old}.jpg"] for old, new in zip("123", new_names, strict=True)
    }
    assert (library.scan(), decoded) == ({"known": 3}, [])


def test_a_renumbering_with_an_edit_puts_no_id_on_another_picture(library, root):
    before = library.ids()
    library.rename(("3.jpg", "4.jpg"), ("2.jpg", "3.jpg"), ("1.jpg", "2.jpg"))
    put(root, {"3.jpg": 9})
    assert library.scan() == {"moved": 2, "added": 1, "missing": 1}
    present = {image.name: image.id for image in library.images() if not image.missing}
    assert present == {"2.jpg": before["1.jpg"], "3.jpg": 4, "4.jpg": before["3.jpg"]}

    put(root, {"found.jpg": 2})
    assert library.scan() == {"known": 3, "moved": 1}
    assert (library.ids()["found.jpg"], library.missing()) == (before["2.jpg"], set())


def test_files_of_one_size_and_time_are_still_told_apart(library, root):
    def write(name, seed):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(encode(scene(seed), "BMP"))
        os.utime(root / name, (1, 1))

    write("a/x.bmp", 4)
    write("b/x.bmp", 5)
    library.scan()
    before = library.ids()
    library.rename(("a", "c"), ("b", "a"), ("c", "b"))
    assert library.scan() == {"known": 3, "moved": 2}
    assert library.ids()["a/x.bmp"] == before["b/x.bmp"]
    write("a/x.bmp", 6)
    assert library.scan() == {"known": 4, "updated": 1}


def test_an_edit_keeps_its_image_though_the_editor_leaves_a_backup(library, root):
    before = library.ids()
    library.rename(("1.jpg", "1.jpg_original"), ("2.jpg", "2.JPG"))
    put(root, {"1.jpg": 9})
    assert library.scan() == {"known": 1, "updated": 1, "moved": 1}
    assert library.ids() == {"1.jpg": before["1.jpg"], "2.JPG": before["2.jpg"], "3.jpg": before["3.jpg"]}


def test_a_removal_follows_one_file_until_it_is_restored(settings, root):
    with library_at(settings, root) as library:
        library.scan()
        library.remove("1.jpg")
        assert library.scan() == {"known": 2, "removed": 1}
        library.rename(("1.jpg", "sub/renamed.jpg"))
        assert library.scan() == library.scan(in_place=False, dry_run=True) == {"known": 2, "removed": 1}
        put(root, {"copy.jpg": 1})
        assert library.scan() == {"known": 2, "removed": 1, "added": 1}
        put(root, {"sub/renamed.jpg": 9})
        assert library.scan(prune=True) == {"known": 3, "removed": 1}
        assert library.scan(restore_removed=True) == {"known": 3, "added": 1}
        assert library.scan() == {"known": 4}


def test_a_removal_does_not_pass_to_a_later_file_with_its_bytes_or_its_name(library, root):
    library.remove("1.jpg")
    (root / "1.jpg").unlink()
    library.scan()
    put(root, {"1.jpg": 9, "again.jpg": 1})
    assert library.scan() == {"known": 2, "added": 2}


def test_a_merged_copy_stays_out_unless_the_keepers_file_goes(library, root):
    put(root, {"spare.jpg": 1, "spare2.jpg": 2})
    library.scan()
    named = {image.name: image for image in library.images()}
    with library.collection.changing() as change:
        merge_into(change, named["1.jpg"], [named["spare.jpg"]])
        merge_into(change, named["2.jpg"], [named["spare2.jpg"]])
    assert library.scan() == {"known": 3, "removed": 2}
    (root / "1.jpg").unlink()
    put(root, {"2.jpg": 9})
    assert library.scan() == {"known": 1, "moved": 1, "updated": 1, "removed": 1}
    assert (library.ids()["spare.jpg"], library.ids()["2.jpg"]) == (named["1.jpg"].id, named["2.jpg"].id)


def test_a_copied_library_becomes_one_again_and_the_old_drive_rejoins(settings, root, tmp_path):
    with library_at(settings, root) as library:
        library.scan(tags=["old"])
        before = library.ids()
        copy = shutil.copytree(root, tmp_path / "copy")
        assert library.scan(copy, tags=["new"]) == {"added": 3}
        assert {"photos/1.jpg", "copy/1.jpg"} <= library.ids().keys()
        library.edit(library.ids()["copy/1.jpg"], key="one")

        root.rename(tmp_path / "away")
        assert library.scan(copy) == {"moved": 3, "merged": 3}
        assert library.ids() == before
        assert {(tuple(image.tags), image.original.parent) for image in library.images()} == {
            (("old", "new"), copy)
        }
        assert [image.name for image in library.images() if image.key] == ["1.jpg"]

        (tmp_path / "away").rename(root)
        assert library.scan() == library.scan(copy) == {"known": 3}
        assert library.ids() == before


@pytest.mark.parametrize("in_place", [True, False])
def test_namesakes_gain_their_folders_names_only_while_both_exist(library, tmp_path, in_place):
    train, test, other = (put(tmp_path / name, {"cat/1.jpg": 7}) for name in ("train", "test", "val"))
    put(train, {"cat/2.jpg": 8})
    put(test, {"cat/2.jpg": 9})
    assert library.scan(train, test, in_place=in_place) == {"added": 4}
    assert library.scan(other, in_place=in_place) == {"added": 1}
    names = sorted(image.name for image in library.images()[3:])
    assert names == ["cat/2.jpg", "cat/2.jpg", "test/cat/1.jpg", "train/cat/1.jpg", "val/cat/1.jpg"]
    assert "added" not in library.scan(train.rename(tmp_path / "moved"), in_place=in_place)


def test_links_make_no_second_image_and_never_name_one(library, root, tmp_path):
    outside = put(tmp_path / "outside", {"far.jpg": 7})
    before = library.ids()
    (root / "0.jpg").symlink_to("1.jpg")
    (root / "00.jpg").hardlink_to(root / "2.jpg")
    (root / "near.jpg").symlink_to(outside / "far.jpg")
    assert library.scan() == {"known": 5, "added": 1}
    assert library.scan(outside) == {"moved": 1}
    assert library.scan() == {"known": 6}
    assert library.ids() == before | {"far.jpg": 4}

    library.remove("1.jpg")
    (root / "2.jpg").unlink()
    assert library.scan() == {"known": 2, "moved": 1, "removed": 2}
    assert library.ids()["00.jpg"] == before["2.jpg"]


def test_nested_folders_share_their_images(library, root):
    put(root, {"sub/4.jpg": 4, ".hidden/5.jpg": 5})
    assert library.scan(root, root / "sub", root / ".hidden") == {"known": 3, "added": 2}
    assert library.scan(root / "sub") == {"known": 1}
    assert library.scan(prune=True) == {"known": 5}


def test_a_folder_that_was_copied_from_can_be_served_too(library, tmp_path):
    folder = put(tmp_path / "copied", {"a.jpg": 7, "b.jpg": 8})
    library.scan(folder, in_place=False)
    library.remove("a.jpg")
    assert library.scan(folder, in_place=False) == {"known": 1, "added": 1}
    assert library.scan(folder) == {"known": 2}
    library.remove("a.jpg")
    (folder / "b.jpg").rename(folder / "c.jpg")
    assert library.scan(folder) == {"known": 1, "removed": 1}


def test_no_upload_relies_on_an_original(library, root):
    uploaded = one_image.add(library.collection, library.runtime.extractor, photo(1), Details(name="1.jpg"))
    assert library.scan() == {"known": 3}
    put(root, {"1.jpg": 9})
    library.scan(prune=True)
    assert library.collection.files.read(uploaded.image) == photo(1)
