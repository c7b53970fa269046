"""A service keeps its folders up to date."""

import shutil
import time
from functools import partial

import pytest
import watchfiles

from app.services.ingest import events, keeper, watching
from app.services.ingest.scan import finding, reading
from app.settings import Settings
from tests.support import servers
from tests.support.chores import add_paths
from tests.support.library import FEW_FEATURES, library_at, put
from tests.support.pictures import photo
from tests.support.servers import Client, eventually, refusal

serving = partial(servers.serving, features=FEW_FEATURES)


@pytest.fixture(autouse=True)
def _no_scans_at_intervals(monkeypatch):
    monkeypatch.setattr(keeper, "WITH_EVENTS", keeper.Pace(3600, 0))


def until(service, *names):
    """The images by name, once those with a file have exactly these names."""

    def present():
        time.sleep(0.1)
        found = service.call("GET", "/images")["images"]
        named = {image["name"]: image for image in found if not image["file"]["missing"]}
        return named.keys() == set(names) and [named]

    return eventually(present, seconds=40)[0]


def test_changes_are_followed_without_a_whole_scan(sqlite_settings, root, monkeypatch):
    with serving(sqlite_settings, root) as service:
        before = until(service, "1.jpg", "2.jpg", "3.jpg")
        walked, walk = [], finding.walk
        monkeypatch.setattr(
            finding, "walk", lambda starts, *a, **k: walked.extend(starts) or walk(starts, *a, **k)
        )

        put(root, {"new/deep/4.jpg": 4, "saving.jpg": 9, ".thumbnails/5.jpg": 5})
        (root / "saving.jpg").replace(root / "3.jpg")
        (root / "1.jpg").replace(root / "new/1.jpg")
        until(service, "new/1.jpg", "2.jpg", "3.jpg", "new/deep/4.jpg")
        (root / "new").rename(root / "renamed")
        until(service, "renamed/1.jpg", "2.jpg", "3.jpg", "renamed/deep/4.jpg")
        put(root, {"renamed/deep/6.jpg": 6})
        (root / "2.jpg").unlink()
        after = until(service, "renamed/1.jpg", "3.jpg", "renamed/deep/4.jpg", "renamed/deep/6.jpg")

        assert (after["renamed/1.jpg"]["id"], after["3.jpg"]["id"]) == (
            before["1.jpg"]["id"],
            before["3.jpg"]["id"],
        )
        assert service.get(after["3.jpg"]["file_url"]).content == photo(9)
        assert walked and bytes(root) not in walked


def test_a_transfer_that_pauses_is_never_called_damaged(sqlite_settings, root, decoded, monkeypatch):
    monkeypatch.setattr(reading, "SETTLING_SECONDS", 0.1)
    with serving(sqlite_settings, root) as service:
        until(service, "1.jpg", "2.jpg", "3.jpg")
        (root / "4.jpg").write_bytes(photo(4)[:900])
        eventually(lambda: photo(4)[:900] in decoded)
        assert service.call("POST", "/folders/1/scan")["failures"] == []
        (root / "4.jpg").write_bytes(photo(4))
        until(service, "1.jpg", "2.jpg", "3.jpg", "4.jpg")
        assert not any(job["failures"] for job in service.call("GET", "/status")["jobs"])


def test_a_folder_that_is_made_just_as_the_watch_starts_is_watched(sqlite_settings, root, monkeypatch):
    watch = watchfiles.watch

    def too_late(*paths, **options):
        (root / "new").mkdir(exist_ok=True)
        return watch(*paths, **options)

    monkeypatch.setattr(watchfiles, "watch", too_late)
    with serving(sqlite_settings, root) as service:
        until(service, "1.jpg", "2.jpg", "3.jpg")
        put(root, {"new/4.jpg": 4})
        until(service, "1.jpg", "2.jpg", "3.jpg", "new/4.jpg")


def test_a_transfer_that_ends_without_an_event_is_looked_at_again(sqlite_settings, root, monkeypatch):
    monkeypatch.setattr(events.Events, "changes", lambda *_: set())
    monkeypatch.setattr(reading, "STALL_SECONDS", 3600)
    with serving(sqlite_settings, root) as service:
        until(service, "1.jpg", "2.jpg", "3.jpg")
        (root / "4.jpg").write_bytes(photo(4)[:900])
        assert service.call("POST", "/folders/1/scan")["failures"] == []
        (root / "4.jpg").write_bytes(photo(4))
        until(service, "1.jpg", "2.jpg", "3.jpg", "4.jpg")


def test_a_plain_serve_remembers_and_takes_up_a_drive_that_is_mounted_later(settings, root, tmp_path):
    with library_at(settings, root) as library:
        library.scan(exclude=["*.png"])
        library.remove("1.jpg")
    put(root.rename(tmp_path / "away"), {"4.jpg": 4, "5.png": 5})
    with serving(settings) as service:
        assert service.call("POST", "/folders/1/scan")["counts"]["missing"] == 2
        (tmp_path / "away").rename(root)
        until(service, "2.jpg", "3.jpg", "4.jpg")
        [folder] = service.call("GET", "/folders")["folders"]
        assert (folder["path"], folder["exclude"], bool(folder["last_scan"])) == (str(root), ["*.png"], True)
        assert folder["counts"] == {"images": 3, "missing": 0, "removed": 1, "skipped": 0}
        assert refusal(service.post("/folders/2/scan"))[0] == 404


def test_a_folder_that_a_command_adds_is_taken_over(sqlite_settings, root, monkeypatch):
    monkeypatch.setattr(watching, "HANDOVER_SECONDS", 0.5)
    with serving(sqlite_settings) as service:
        add_paths(service, [root], in_place=True)
        put(root, {"4.jpg": 4})
        until(service, "1.jpg", "2.jpg", "3.jpg", "4.jpg")


def test_scans_take_over_when_the_system_has_no_watches_left(sqlite_settings, root, monkeypatch, caplog):
    def exhausted(*_, **__):
        raise OSError("OS file watch limit reached")
        yield

    monkeypatch.setattr(watchfiles, "watch", exhausted)
    with serving(sqlite_settings, root) as service:
        until(service, "1.jpg", "2.jpg", "3.jpg")
        put(root, {"4.jpg": 4})
        until(service, "1.jpg", "2.jpg", "3.jpg", "4.jpg")
    assert caplog.text.count("max_user_watches") == 1


def test_a_name_that_is_not_utf8_does_not_end_the_watch(sqlite_settings, root):
    with serving(sqlite_settings, root) as service:
        until(service, "1.jpg", "2.jpg", "3.jpg")
        put(root, {"caf\udce9.jpg": 4})
        until(service, "1.jpg", "2.jpg", "3.jpg", "caf�.jpg")
        put(root, {"5.jpg": 5})
        until(service, "1.jpg", "2.jpg", "3.jpg", "caf�.jpg", "5.jpg")


def test_a_replica_leaves_alone_the_folder_of_another(postgres_settings, root, tmp_path, monkeypatch):
    copy = shutil.copytree(root, tmp_path / "copy")
    with library_at(postgres_settings, root) as library:
        library.scan(root, copy)
        before = library.images()
        root.rename(tmp_path / "on the other host")
        monkeypatch.setattr("socket.gethostname", lambda: "another-host")
        with serving(postgres_settings) as replica:
            assert replica.post("/folders/2/scan").status_code == 200
        assert library.images() == before


def test_the_read_only_key_learns_no_path(tmp_path, root):
    owner, reader = "the-full-key-0123456789", "the-read-only-key-0123456789"
    (root / "half.jpg").write_bytes(photo(7)[:900])
    with (
        serving(Settings(data=tmp_path / "data", api_key=owner, read_key=reader), root) as service,
        Client(service.base_url, headers={"authorization": f"Bearer {reader}"}) as client,
    ):
        eventually(lambda: "half.jpg" in client.get("/status").text)
        assert str(tmp_path) not in client.get("/status").text
        assert (client.get("/folders").status_code, client.post("/folders/1/scan").status_code) == (403, 403)
