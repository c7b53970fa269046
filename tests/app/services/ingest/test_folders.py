"""What a scan reads, counts and prunes, and what it survives."""

import errno
import hashlib
import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from app.errors import NotFound, OriginalMissing, StorageFull
from app.services.collection import Collection
from app.services.ingest.scan import applying, finding, reading
from app.settings import Settings
from app.store.database import Database
from app.store.migrating import migrate
from tests.support.chores import backup, restore
from tests.support.library import library_at, put
from tests.support.pictures import photo


def failed(library):
    return {failure["name"] for failure in library.last.failures}


def test_an_untidy_folder_gives_every_image_and_a_count_of_the_rest(settings, root):
    put(root, {"sub/UPPER.JPG": 4, "sub/no extension": 5, os.fsdecode(b"caf\xe9.jpg"): 6})
    (root / "sub/loop").symlink_to(root)
    (root / "dangling.jpg").symlink_to(root / "nothing")
    (root / "half.jpg").write_bytes(photo(7)[:900])
    (root / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    (root / "clip.mp4").write_bytes(b"\0\0\0\x18ftypmp42" + bytes(50))
    (root / "logo.svg").write_text("<svg></svg>")
    os.mkfifo(root / "pipe")
    with library_at(settings, root) as library:
        for outcome in ("added", "known"):
            assert library.scan() == {outcome: 6, "skipped": 6}
            assert library.last.reasons == {
                "not an image": 2,
                "unsupported SVG": 1,
                "damaged": 1,
                "unreadable": 2,
            }
            assert (library.last.done, library.last.total) == (12, 12)
            assert failed(library) == {"half.jpg", "dangling.jpg", "pipe"}
        assert library.ids().keys() >= {"sub/UPPER.JPG", "sub/no extension", "caf�.jpg"}


@pytest.mark.parametrize("in_place", [True, False])
def test_unchanged_files_are_not_opened_but_take_new_tags(sqlite_settings, root, monkeypatch, in_place):
    (root / "half.jpg").write_bytes(photo(7)[:900])
    with library_at(sqlite_settings, root) as library:
        library.scan(in_place=in_place)
        monkeypatch.setattr("pathlib.Path.open", lambda *_: pytest.fail("A file was opened."))
        assert library.scan(in_place=in_place, tags=["new"]) == {"known": 3, "skipped": 1}
        assert [image.tags for image in library.images()] == [["new"]] * 3
        assert len(set(library.collection.files.storage.names())) == (0 if in_place else 3)


def test_a_refused_file_is_tried_again_once_it_or_decoding_changes(library, root, decoded, monkeypatch):
    (root / "1.jpg").write_bytes(photo(7)[:900])
    assert library.scan() == library.scan(prune=True) == {"known": 2, "skipped": 1}
    assert len(decoded) == 1
    for module in (reading, finding):
        monkeypatch.setattr(module, "READING", "next")
    library.scan()
    assert len(decoded) == 2
    put(root, {"1.jpg": 7})
    assert library.scan() == {"known": 2, "updated": 1}


def test_a_file_that_is_open_for_writing_is_not_called_damaged(library, root):
    with (root / "4.jpg").open("wb", buffering=0) as file:
        file.write(photo(4)[:900])
        library.scan()
        assert library.last.reasons == {"being written": 1}


def test_prune_spares_and_names_what_looks_unmounted(library, root, tmp_path):
    put(root, {"drive/x/4.jpg": 4, "drive/y/5.jpg": 5, "gone/6.jpg": 6, "copy of 4.jpg": 4})
    library.scan()
    for folder in ("drive", "gone"):
        (root / folder).rename(tmp_path / folder)
    (root / "drive").mkdir()
    library.rename(("1.jpg", "#recycle/1.jpg"))
    before = library.images()
    assert library.scan(prune=True, dry_run=True).items() >= {("missing", 2), ("pruned", 1)}
    assert library.images() == before
    assert library.scan(prune=True).items() >= {("missing", 2), ("pruned", 1), ("merged", 1)}
    assert failed(library) == {"photos/drive", "photos/gone"}
    assert library.missing() == {"drive/y/5.jpg", "gone/6.jpg"}
    with pytest.raises(OriginalMissing):
        library.collection.files.read(next(image for image in library.images() if image.missing))

    (tmp_path / "gone").rename(root / "gone")
    assert library.scan(prune=True, force=True) == {"known": 4, "pruned": 1}
    assert library.missing() == set()
    library.rename(("#recycle/1.jpg", "1.jpg"))
    assert library.scan() == {"known": 4, "added": 1}


def test_what_a_moved_folder_left_behind_can_be_pruned(library, root):
    library.rename(*((name, f"old/{name}") for name in ("1.jpg", "2.jpg", "3.jpg")))
    library.scan()
    library.rename(("old", "new"))
    (root / "new/3.jpg").unlink()
    assert library.scan() == {"moved": 2, "missing": 1}
    assert library.scan(prune=True) == {"known": 2, "pruned": 1}


def test_an_absent_folder_is_given_up_only_by_force(library, root):
    shutil.rmtree(root)
    with pytest.raises(NotFound, match="mounted"):
        library.scan(prune=True)
    assert library.scan(prune=True, force=True) == {"pruned": 3}
    with pytest.raises(NotFound):
        library.scan(prune=True, force=True)


def test_the_images_of_an_unreadable_folder_are_left_alone(library, root, monkeypatch):
    put(root, {"closed/4.jpg": 4, "closed/twin.jpg": 1})
    library.scan()
    before, scandir = library.images(), os.scandir

    def refusing(path):
        if os.fsencode(path).endswith(b"closed"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert library.scan(prune=True, force=True) == {"known": 3, "skipped": 1}
    assert (failed(library), library.images()) == ({"closed"}, before)


def test_exclusions_are_remembered_and_can_be_taken_back(library, root):
    put(root, {"raw/4.jpg": 4})
    assert library.scan(exclude=["raw/", "3.*"]) == library.scan() == {"known": 2, "missing": 1}
    assert library.scan(exclude=["!raw/"], prune=True) == {"known": 2, "added": 1, "pruned": 1}


@pytest.mark.parametrize("data", ["data", "."])
def test_the_collections_own_files_are_never_added(root, tmp_path, data):
    with library_at(Settings(data=root / data), root) as library:
        library.scan(put(tmp_path / "copied", {"4.jpg": 4}), in_place=False)
        (root / "link").symlink_to(root / data / "files")
        assert library.scan() == {"added": 3}


@pytest.mark.parametrize("in_place", [True, False])
def test_adding_a_folder_again_restores_a_lost_copy(library, tmp_path, in_place):
    folder = put(tmp_path / "copied", {"4.jpg": 4})
    library.scan(folder, in_place=False)
    image = library.images()[-1]
    library.collection.files.storage.remove(image.sha256)
    assert library.scan(folder, in_place=in_place) == {"known": 1, "mended": 1}
    (folder / "4.jpg").unlink()
    assert library.scan(folder, in_place=in_place, prune=True, force=True) == {}
    assert library.collection.files.read(image) == photo(4)


def test_scans_at_the_same_time_make_one_image_of_each_file(settings, root):
    put(root, {f"more/{seed}.jpg": seed % 8 for seed in range(12)})
    with library_at(settings, root) as one, library_at(settings, root) as other, ThreadPoolExecutor() as pool:
        counts = list(pool.map(lambda library: library.scan(), (one, other)))
        assert sum(each.get("added", 0) for each in counts) == len(one.images()) == 15


def test_a_scan_that_dies_halfway_through_a_rotation_is_finished_by_the_next(library, monkeypatch):
    before = library.ids()
    library.rename(("1.jpg", "x"), ("2.jpg", "1.jpg"), ("3.jpg", "2.jpg"), ("x", "3.jpg"))
    place = applying._place

    def once(*arguments):
        place(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(applying, "BATCH", 1)
        patch.setattr(applying, "_place", once)
        library.scan()
    assert library.scan() == {"known": 1, "moved": 2}
    assert library.ids() == {"1.jpg": before["2.jpg"], "2.jpg": before["3.jpg"], "3.jpg": before["1.jpg"]}


def test_an_import_waits_out_a_full_disk(library, root, monkeypatch):
    put(root, {"4.jpg": 4})
    changing = Collection.changing

    def full_once(collection):
        monkeypatch.setattr(Collection, "changing", changing)
        raise StorageFull("The disk is full.")

    monkeypatch.setattr(Collection, "changing", full_once)
    assert library.scan() == {"known": 3, "added": 1}


def test_a_restored_backup_knows_its_files_removals_and_exclusions(library, root, tmp_path, decoded):
    library.remove("1.jpg")
    put(root, {"4.png": 4})
    library.scan(exclude=["*.png"])
    backup(library, tmp_path / "backup.zip")
    shutil.copytree(root.rename(tmp_path / "old disk"), root)
    with library_at(Settings(data=tmp_path / "restored"), root) as restored:
        restore(restored, tmp_path / "backup.zip")
        assert (restored.scan(), decoded) == ({"known": 2, "removed": 1}, [])


def test_a_collection_of_the_first_format_is_recognised_and_tidied(sqlite_settings, root, decoded):
    put(root, {"@eaDir/thumb.jpg": 4})
    (root / "0.jpg").symlink_to("1.jpg")
    sqlite_settings.data.mkdir()
    with closing(Database(sqlite_settings.database_url)) as database:
        migrate(database, "0001")
    with closing(sqlite3.connect(sqlite_settings.sqlite_file)) as db, db:
        for number, path in enumerate(sorted(root.rglob("*.jpg")), 1):
            sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
            db.execute(
                "INSERT INTO images (id, name, sha256, media_type, width, height, tags, metadata, in_place,"
                " created_at, revision, values_revision)"
                " VALUES (?, ?, ?, 'image/jpeg', 1, 1, '[]', '{}', 1, '2020-01-01 00:00:00', 0, 0)",
                (number, str(path.relative_to(root)), sha256),
            )
            db.execute(
                "INSERT INTO sources (path, image_id, size, modified_ns) VALUES (?, ?, ?, ?)",
                (bytes(path), number, path.stat().st_size, path.stat().st_mtime_ns),
            )
    (root / "3.jpg").rename(root / "4.jpg")
    with library_at(sqlite_settings, root) as library:
        assert library.scan(prune=True) == {"known": 2, "moved": 2, "merged": 1, "pruned": 1}
        assert (library.ids(), decoded) == ({"1.jpg": 1, "2.jpg": 3, "4.jpg": 4}, [])
