import os
import shutil

import pytest

from app.errors import NotFound
from app.services.ingest import folders
from tests.support.chores import add_paths
from tests.support.pictures import photo, write_photos
from tests.support.servers import eventually, refusal, serving


@pytest.fixture
def archive(tmp_path):
    return write_photos(tmp_path / "archive", range(3))


def scan(service, *paths, in_place=True, **options):
    progress = add_paths(service, paths, in_place=in_place, **options)
    return +progress.counts


def by_name(service):
    return {image["name"]: image for image in service.call("GET", "/images")["images"]}


def test_an_untidy_folder_gives_every_image_and_a_count_of_the_rest(service, archive):
    (archive / "sub").mkdir()
    (archive / "sub/UPPER.JPG").write_bytes(photo(3))
    (archive / "sub/no extension").write_bytes(photo(4))
    (archive / os.fsdecode(b"caf\xe9.jpg")).write_bytes(photo(5))
    (archive / "sub/loop").symlink_to(archive)
    (archive / "dangling.jpg").symlink_to(archive / "nothing")
    (archive / "half.jpg").write_bytes(photo(6)[:900])
    (archive / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    (archive / "._0.jpg").write_bytes(b"\0\5\x16\7" + bytes(50))
    (archive / "clip.mp4").write_bytes(b"\0\0\0\x18ftypmp42" + bytes(50))
    os.mkfifo(archive / "pipe")

    progress = add_paths(service, [archive], in_place=True)

    assert by_name(service).keys() == {
        "0.jpg",
        "1.jpg",
        "2.jpg",
        "sub/UPPER.JPG",
        "sub/no extension",
        "caf�.jpg",
    }
    assert service.get(by_name(service)["caf�.jpg"]["file_url"]).content == photo(5)
    assert progress.reasons == {"not an image": 3, "damaged": 1, "unreadable": 2}
    [job] = service.call("GET", "/status")["jobs"]
    assert (job["state"], job["done"], job["total"], job["counts"]["added"]) == ("done", 12, 12, 6)
    assert {failure["name"] for failure in job["failures"]} == {"half.jpg", "dangling.jpg", "pipe"}


@pytest.mark.parametrize("in_place", [True, False])
def test_unchanged_files_are_not_read_again_but_take_new_tags(service, archive, in_place):
    assert scan(service, archive, in_place=in_place) == {"added": 3}
    before = (archive / "0.jpg").stat()
    (archive / "0.jpg").write_bytes(bytes(before.st_size))  # would be skipped, if it were read
    os.utime(archive / "0.jpg", ns=(before.st_atime_ns, before.st_mtime_ns))

    assert scan(service, archive, in_place=in_place, tags=["new"]) == {"known": 3}
    assert service.call("GET", "/tags")["tags"] == {"new": 3}
    assert len(set(service.collection.files.storage.names())) == (0 if in_place else 3)


def test_edited_and_moved_originals_keep_their_ids_and_tags(service, archive):
    scan(service, archive, tags=["kept"])
    before = by_name(service)
    (archive / "0.jpg").write_bytes(photo(7))
    (archive / "1.jpg").rename(archive / "renamed.jpg")
    shutil.copy(archive / "2.jpg", archive / "copy.jpg")
    os.utime(archive / "2.jpg", (1, 1))

    assert scan(service, archive) == {"updated": 1, "moved": 1, "added": 1, "known": 1}
    after = by_name(service)
    for old, new in [("0.jpg", "0.jpg"), ("1.jpg", "renamed.jpg"), ("2.jpg", "2.jpg")]:
        assert (after[new]["id"], after[new]["tags"]) == (before[old]["id"], ["kept"])
    assert service.get(after["0.jpg"]["file_url"]).content == photo(7)
    assert scan(service, archive.rename(archive.with_name("elsewhere"))) == {"moved": 4}


def test_an_unmounted_drive_loses_nothing_until_it_is_pruned(service, archive, tmp_path):
    neighbour = write_photos(tmp_path / "archive2", [9])
    scan(service, archive, neighbour)
    image = by_name(service)["0.jpg"]
    archive.rename(tmp_path / "unmounted")
    shutil.rmtree(neighbour)
    with pytest.raises(NotFound, match="mounted"):
        scan(service, archive, prune=True)

    archive.mkdir()
    assert scan(service, archive) == {"missing": 3}
    assert len(service.nearest(id=image["id"])) == 3
    assert service.get(image["thumbnail_url"]).is_success
    for address in (image["file_url"], f"/query?id={image['id']}&region=0,0,1,1"):
        assert refusal(service.get(address))[0] == 410

    assert scan(service, archive, prune=True) == {"pruned": 3}
    assert by_name(service).keys() == {"9.jpg"}


def test_an_original_that_was_swapped_is_not_served(service, archive):
    scan(service, archive)
    (archive / "0.jpg").write_bytes(b"s" * len(photo(0)))
    assert refusal(service.get(by_name(service)["0.jpg"]["file_url"]))[0] == 410


def test_originals_are_never_removed_and_no_upload_relies_on_one(service, archive):
    scan(service, archive)
    service.call("DELETE", f"/images/{by_name(service)['1.jpg']['id']}")
    assert (archive / "1.jpg").read_bytes() == photo(1)

    uploaded = service.add(photo(0), "0.jpg")
    (archive / "0.jpg").write_bytes(photo(8))
    scan(service, archive, prune=True)
    assert service.get(f"/images/{uploaded}/file").content == photo(0)


def test_copied_files_outlive_their_folder(service, archive):
    scan(service, archive, archive / "0.jpg", in_place=False)
    (archive / "0.jpg").unlink()
    assert scan(service, archive, in_place=False, prune=True) == {"known": 2}
    assert service.get(by_name(service)["0.jpg"]["file_url"]).content == photo(0)


def test_a_file_that_vanishes_after_it_was_listed_is_counted(service, archive, monkeypatch):
    listed = list(folders.walk(archive, archive / "nothing"))
    monkeypatch.setattr(folders, "walk", lambda *_, **__: listed)
    (archive / "1.jpg").unlink()
    assert scan(service, archive) == {"added": 2, "skipped": 1}


def test_serving_a_folder_adds_it_in_the_background(settings, archive):
    with serving(settings, archive) as service:
        eventually(lambda: service.total() == 3)
        assert not set(service.collection.files.storage.names())
