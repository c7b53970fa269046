"""Whatever happens to a folder between two scans, labels stay with their pictures."""

import hashlib
import itertools
import tempfile
from functools import cache
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from app.settings import Settings
from tests.support import pictures
from tests.support.library import library_at

NAMES = ["1.jpg", "2.jpg", "3.jpg", "a/1.jpg", "a/2.jpg", "b/1.jpg"]
ACTIONS = ["rename", "swap", "copy", "link", "edit", "delete"]
steps = st.tuples(st.sampled_from(ACTIONS), st.sampled_from(NAMES), st.sampled_from(NAMES))
photo = cache(pictures.photo)


def act(root, action, one, other, fresh):
    one, other, spare = root / one, root / other, root / "spare"
    if action == "edit":
        one.write_bytes(photo(next(fresh)))
    elif not one.exists() or one == other:
        return
    elif action == "delete":
        one.unlink()
    elif action == "swap" and other.exists():
        one.rename(spare)
        other.rename(one)
        spare.rename(other)
    elif action == "copy":
        other.write_bytes(one.read_bytes())
    elif action == "link":
        other.unlink(missing_ok=True)
        other.hardlink_to(one)
    else:
        one.replace(other)


def check(before, after, on_disk):
    holder_of = {tag: image for image in after for tag in image.tags}
    pictures_on_disk = set(on_disk.values())
    for old in before:
        new = holder_of[f"was {old.id}"]
        assert new.id <= old.id
        was_edited = new.path == old.path and on_disk.get(old.original) not in (None, old.sha256)
        assert new.sha256 == old.sha256 or was_edited
        is_only_one = sum(image.sha256 == old.sha256 for image in before) == 1
        if is_only_one and old.sha256 in pictures_on_disk:
            assert (new.id, new.sha256, new.missing) == (old.id, old.sha256, False)
    for image in after:
        assert on_disk.get(image.original) == image.sha256 or image.missing
        assert image.missing == (image.sha256 not in pictures_on_disk)
    present = [image for image in after if not image.missing]
    assert {image.sha256 for image in present} == pictures_on_disk
    assert len({image.original.stat().st_ino for image in present}) == len(present)


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(steps, min_size=2, max_size=6), min_size=3, max_size=5))
def test_labels_stay_with_their_pictures(rounds):
    with tempfile.TemporaryDirectory() as scratch:
        root, fresh = Path(scratch).resolve() / "photos", itertools.count()
        for folder in "ab":
            (root / folder).mkdir(parents=True)
        for name in NAMES[:5]:
            (root / name).write_bytes(photo(next(fresh)))
        with library_at(Settings(data=Path(scratch, "data")), root) as library:
            library.scan()
            for changes in rounds:
                for image in library.images():
                    library.edit(image.id, add_tags=[f"was {image.id}"])
                before = library.images()
                for step in changes:
                    act(root, *step, fresh)
                library.scan()
                after = library.images()
                on_disk = {
                    path: hashlib.sha256(path.read_bytes()).hexdigest() for path in root.rglob("*.jpg")
                }
                check(before, after, on_disk)
                assert library.scan().keys() <= {"known", "missing"}
                assert library.images() == after
