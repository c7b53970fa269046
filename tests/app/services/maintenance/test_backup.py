import threading
import zipfile

import orjson
import pytest

from app.errors import Conflict, Invalid
from app.services.maintenance.backup import MANIFEST
from app.settings import Settings
from tests.support.chores import add_paths, backup, restore, verify
from tests.support.pictures import photo, write_photos
from tests.support.servers import opened, serving


@pytest.fixture
def saved(sqlite_settings, tmp_path):
    with serving(sqlite_settings) as service:
        service.add_photos([1, 2])
        backup(service, tmp_path / "saved.zip")
    return tmp_path / "saved.zip"


def everything(service, session):
    routes = [
        "/images",
        "/query?id=1",
        f"/query?session={session}",
        f"/sessions/{session}",
        "/classifiers/c/images/2",
    ]
    pictures = [
        service.get(f"/images/{i}/{kind}").content for i in (1, 2, 4) for kind in ("file", "thumbnail")
    ]
    return [service.call("GET", route) for route in routes], pictures


@pytest.mark.parametrize("order", [1, -1], ids=["sqlite to postgres", "postgres to sqlite"])
def test_a_backup_restores_whole_on_the_other_database(sqlite_settings, postgres_settings, tmp_path, order):
    source, target = [sqlite_settings, postgres_settings][::order]
    with serving(source) as service:
        a, b, c = service.add_photos(range(3), tag="测试", metadata='{"z": 1.5, "a": [true]}')
        add_paths(service, [write_photos(tmp_path / "archive", [7])], in_place=True)
        gone = service.add(photo(8))
        service.call("DELETE", f"/images/{gone}")
        session = service.feedback(query_id=a, relevant=[b], irrelevant=[c])["session_id"]
        service.call("PUT", "/classifiers/c", json={"examples": {"a": [a], "c": [c]}})
        expected = everything(service, session)
        assert backup(service, tmp_path / "all.zip") == (tmp_path / "all.zip", 4, 1, [])

    with serving(target) as service:
        assert restore(service, tmp_path / "all.zip") == (4, [])
        assert everything(service, session) == expected
        assert service.add(photo(9)) > gone
        assert verify(service) == []


def test_a_backup_is_one_moment_while_images_come_and_go(settings, tmp_path):
    def change_everything(progress):
        if progress.kind == "backup" and progress.state == "running" and progress.total and not writer.ident:
            writer.start()
            writer.join()

    with serving(settings) as service, opened(settings, watchers=[change_everything]) as command:
        before = service.add_photos(range(3))
        writer = threading.Thread(
            target=lambda: [service.add(photo(9)), *(service.delete(f"/images/{i}") for i in before)]
        )
        backup(command, tmp_path / "moment.zip")
        assert service.total() == 1

    with serving(Settings(data=tmp_path / "restored")) as service:
        assert restore(service, tmp_path / "moment.zip") == (3, [])
        assert [service.get(f"/images/{i}/file").content for i in before] == [
            photo(seed) for seed in range(3)
        ]


def test_restore_refuses_to_overwrite(service, saved):
    image = service.add(photo(5))
    with pytest.raises(Conflict, match="has been used"):
        restore(service, saved)
    assert service.get(f"/images/{image}/file").content == photo(5)


def test_a_damaged_or_newer_backup_restores_nothing(saved, tmp_path):
    whole = saved.read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "altered.zip").write_bytes(whole.replace(photo(2)[-40:], bytes(40)))
    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as archive:
        archive.writestr(MANIFEST, orjson.dumps({"format": "9999"}))
    with serving(Settings(data=tmp_path / "target")) as service:
        for name, problem in [
            ("cut", Invalid),
            ("altered", Invalid),
            ("absent", Invalid),
            ("newer", Conflict),
        ]:
            with pytest.raises(problem):
                restore(service, tmp_path / f"{name}.zip")
            assert service.total() == 0
        assert restore(service, saved) == (2, [])
