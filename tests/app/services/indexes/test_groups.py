"""Groups are stored, shared between processes, and proved only once."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from app.services.filters import Filters
from app.services.images.duplicates import all_groups
from app.services.indexes.groups import leaders, waiting
from retrieval.duplicates import keeper, proof
from tests.support import chores
from tests.support.copies import jpeg, real_photo, scaled, trimmed
from tests.support.pictures import encode, scene
from tests.support.servers import eventually, opened, refusal, serving


def grouped(service):
    with service.collection.view() as view:
        return [(group.keep, group.ids.tolist()) for group in all_groups(view, Filters())]


@pytest.fixture
def proofs(monkeypatch):
    """Grows by one for each comparison of originals."""
    made, are_copies = [], proof.are_copies
    monkeypatch.setattr(proof, "are_copies", lambda *pair: made.append(1) or are_copies(*pair))
    return made


def test_no_restart_or_restore_proves_anything_again(sqlite_settings, postgres_settings, tmp_path, proofs):
    with serving(sqlite_settings) as service:
        ids = [service.add(jpeg(scene(1), quality), name) for quality in (90, 50) for name in "abc"]
        assert grouped(service) == [(ids[0], ids)]
        chores.backup(service, tmp_path / "backup.zip")
    with opened(postgres_settings) as empty:
        chores.restore(empty, tmp_path / "backup.zip")
    for settings in (sqlite_settings, postgres_settings):
        with opened(settings) as again:
            assert grouped(again) == [(ids[0], ids)]
    assert len(proofs) == 1


def test_proofs_start_from_a_snapshot_of_the_leaders(settings, monkeypatch):
    monkeypatch.setattr(leaders, "FEW_ROWS", 2)

    def add_copy(seed):
        """In a new process's stead. Gives the copy's group, and how many leaders were read from the database."""
        with monkeypatch.context() as patch, serving(settings) as service:
            read, fingerprints = [], leaders.fingerprints
            patch.setattr(leaders, "fingerprints", lambda db, ids: read.extend(ids) or fingerprints(db, ids))
            copy = service.add(jpeg(scene(seed), 50))
            return [ids for _, ids in grouped(service) if copy in ids], set(read)

    with serving(settings) as service:
        saved = [service.add(jpeg(scene(seed), 90)) for seed in range(1, 6)]
        grouped(service)
        service.call("DELETE", f"/images/{saved[2]}")
        service.collection.maintain_indexes(tidy=True)
        later = service.add(jpeg(scene(6), 90))
        grouped(service)
    [ids_file] = settings.data.glob("index/*-leaders/*/ids.npy")
    assert set(np.load(ids_file)) == {0, *saved} - {saved[2]}

    [group], read = add_copy(1)
    assert group[0] == saved[0]
    assert not read & set(saved)
    assert add_copy(6)[0][0][0] == later
    assert add_copy(3)[0] == []

    [codes_file] = settings.data.glob("index/*-leaders/*/codes.npy")
    codes_file.write_bytes(b"damage")
    assert add_copy(2)[0][0][0] == saved[1]


def test_replicas_take_turns_and_agree(settings):
    with serving(settings) as one, serving(settings) as other, ThreadPoolExecutor(4) as pool:

        def add_copies(seed):
            ids = []
            for replica, factor in ((one, 0.6), (other, 0.8), (one, 1), (other, 0.7)):
                ids.append(replica.add(jpeg(scaled(scene(seed, size=(300, 200)), factor))))
                grouped(replica)
            return ids[2], ids

        expected = sorted(pool.map(add_copies, range(4)))
        assert sorted(grouped(one)) == sorted(grouped(other)) == expected


def test_a_proof_waits_for_an_absent_original_to_return(sqlite_settings, tmp_path):
    folder, away = tmp_path / "photos", tmp_path / "away.jpg"
    folder.mkdir()
    (folder / "large.jpg").write_bytes(jpeg(real_photo()))
    with serving(sqlite_settings) as service:
        chores.add_paths(service, [folder], in_place=True)
        (folder / "large.jpg").rename(away)
        small = service.add(jpeg(scaled(real_photo(), 0.8)))
        assert grouped(service) == []
        away.rename(folder / "large.jpg")
        service.collection.indexes.duplicates.retry()
        assert grouped(service) == [(1, [1, small])]


def test_the_whole_picture_joins_the_groups_of_its_trims(sqlite_settings):
    photo = real_photo()
    with serving(sqlite_settings) as service:
        trims = [service.add(jpeg(trimmed(photo, *sides))) for sides in ((0.04, 0, 0, 0), (0, 0, 0.04, 0))]
        assert grouped(service) == []
        whole = service.add(jpeg(photo))
        assert grouped(service) == [(whole, [*trims, whole])]


def test_a_picture_joins_the_groups_of_framed_copies_that_are_as_good(sqlite_settings, monkeypatch):
    monkeypatch.setattr(keeper, "quality", lambda *_: 1)
    photo = real_photo()
    with serving(sqlite_settings) as service:
        framed = [service.add(jpeg(ImageOps.expand(photo, 20, colour))) for colour in ("yellow", "blue")]
        assert grouped(service) == []
        bare = service.add(jpeg(photo))
        assert [ids for _, ids in grouped(service)] == [[*framed, bare]]


def logo(name):
    picture = Image.new("RGBA", (400, 200))
    pen = ImageDraw.Draw(picture)
    pen.ellipse((10, 50, 110, 150), "red")
    pen.text((130, 70), name, "white", font_size=50)
    return picture


def test_what_is_transparent_or_vanishes_on_white_is_compared_too(sqlite_settings):
    flattened = Image.alpha_composite(Image.new("RGBA", (400, 200), "white"), logo("Acme")).convert("RGB")
    with serving(sqlite_settings) as service:
        pictures = logo("Acme"), scaled(logo("Acme"), 0.8), logo("Zeta"), flattened
        large, small, *_ = (service.add(encode(picture)) for picture in pictures)
        assert grouped(service) == [(large, [large, small])]


def test_a_proof_that_fails_holds_up_no_other(sqlite_settings, monkeypatch, caplog):
    monkeypatch.setattr(proof, "are_copies", lambda *_: 1 / 0)
    with serving(sqlite_settings) as service:
        ids = [
            service.add(jpeg(scene(1), quality), name) for quality, name in ((90, "a"), (50, "b"), (90, "c"))
        ]
        assert grouped(service) == [(ids[0], [ids[0], ids[2]])]
    assert "could not be compared" in caplog.text


@pytest.mark.parametrize(
    ("limit", "cause"), [("STALL_SECONDS", "suspended"), ("SHORT_WAIT_SECONDS", "Many new")]
)
def test_waiting_for_another_process_is_bounded(sqlite_settings, monkeypatch, limit, cause):
    monkeypatch.setattr(waiting, limit, 0.05)
    if limit == "SHORT_WAIT_SECONDS":
        monkeypatch.setattr(waiting, "MOST_LONG_WAITS", 0)
    with serving(sqlite_settings) as service:
        with service.collection.database.lock("duplicates"):
            first, second = service.add_photos(range(2))
            status, detail = refusal(service.get("/duplicates"))
            assert (status, cause in detail) == (503, True)
            assert service.nearest(id=first) == [second]
        assert eventually(lambda: service.get("/duplicates").is_success)
