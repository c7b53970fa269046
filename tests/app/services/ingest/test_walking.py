import os

import pytest

from app.errors import Invalid
from app.services.ingest.skipping import Rules
from app.services.ingest.walking import files_in, walk


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    return root


def names(folder, *exclude):
    return [file.name for file in files_in(folder, exclude)]


def test_trash_thumbnails_and_temporary_files_are_skipped_even_in_a_hidden_folder(tmp_path):
    junk = ["@eaDir/a.jpg/t.jpg", "x/#recycle/b.jpg", ".Trash-1000/c.jpg", "$Recycle.Bin/d.jpg", "a.jpg.part"]
    root = make(tmp_path / ".pictures", "a.jpg", "trash/b.jpg", ".a.jpg.Xy12Zq", *junk)
    assert names(root) == ["a.jpg", "trash/b.jpg"]


def test_exclusions_are_written_as_for_git(tmp_path):
    make(tmp_path, "a.jpg", "a.png", "keep.png", "raw/b.jpg", "x/raw/c.jpg", "x/a.jpg", ".shown/d.jpg")
    patterns = ["*.png", "!keep.png", "raw/", "/a.jpg", "!.shown/"]
    assert names(tmp_path, *patterns) == [".shown/d.jpg", "keep.png", "x/a.jpg"]
    with pytest.raises(Invalid, match="gitignore"):
        names(tmp_path, "a\\")


def test_nested_folders_obey_each_others_exclusions_unless_named(tmp_path):
    make(tmp_path, "a.gif", "in/b.png", "in/c.gif", "in/d.jpg", "out/e.jpg")
    root = os.fsencode(tmp_path)
    rules = Rules({root: ["*.png", "out/"], root + b"/in": ["*.gif"], root + b"/out": []})
    assert list(walk([root], rules).files) == [
        root + name for name in (b"/a.gif", b"/in/d.jpg", b"/out/e.jpg")
    ]


def test_links_give_each_file_once_under_its_own_name(tmp_path):
    root, outside = make(tmp_path / "root", "z/real.jpg"), make(tmp_path / "outside", "far.jpg")
    (root / "a.jpg").symlink_to("z/real.jpg")
    (root / "album").symlink_to("z")
    (root / "z/loop").symlink_to(root)
    (root / "z/second.jpg").hardlink_to(root / "z/real.jpg")
    (root / "drive").symlink_to(outside)
    assert names(root) == ["drive/far.jpg", "z/real.jpg"]
