"""Mistakes about where a collection's files are."""

import json
import shutil
import subprocess

import pytest
from sqlalchemy import delete

from app.errors import Conflict
from app.settings import Settings
from app.store.marking import WrongStore
from app.store.tables.files import store_mark
from app.store.tables.images import images
from tests.support import dying
from tests.support.chores import add_paths, backup, verify
from tests.support.pictures import photo, write_photos
from tests.support.servers import eventually, flags, lookalike, opened, refusal, serving


def elsewhere(settings):
    """The same database, with another data folder."""
    database = settings.database_url
    return Settings(data=settings.data.with_name("elsewhere"), database=database)


def kinds(findings):
    return sorted(finding.kind for finding in findings)


def test_a_command_with_another_folder_than_the_servers_copies_nothing(settings, tmp_path):
    photos = write_photos(tmp_path / "photos", [1])
    with serving(settings) as service, opened(elsewhere(settings)) as astray:
        with pytest.raises(WrongStore, match="same --data"):
            add_paths(astray, [photos], in_place=False)
        assert add_paths(astray, [photos], in_place=True).counts["added"] == 1
        assert verify(astray) == []
        service.add(photo(2))
        assert kinds(verify(astray, repair=True)) == ["missing file", "wrong store"]
        assert service.upload(photo(3)).is_success


def test_a_server_takes_the_mark_only_while_no_file_is_stored(sqlite_settings):
    with serving(elsewhere(sqlite_settings).model_copy(update={"database": None})):
        pass
    shutil.rmtree(elsewhere(sqlite_settings).data / "files")
    elsewhere(sqlite_settings).data.rename(sqlite_settings.data)
    with serving(sqlite_settings) as service:
        service.add(photo(1))
    with serving(elsewhere(sqlite_settings)) as astray:
        assert refusal(astray.upload(photo(2)))[0] == 503


def test_a_collection_with_no_mark_gets_one_only_where_its_files_are(sqlite_settings, tmp_path):
    with opened(sqlite_settings, declared=True) as command:
        add_paths(command, [write_photos(tmp_path / "old", [1])], in_place=False)
        with command.collection.database.writing() as db:
            db.execute(delete(store_mark))
        next(sqlite_settings.data.glob("files/*/mark")).unlink()
        new = write_photos(tmp_path / "new", [2])
        with opened(elsewhere(sqlite_settings)) as astray, pytest.raises(WrongStore):
            add_paths(astray, [new], in_place=False)
        assert add_paths(command, [new], in_place=False).counts["added"] == 1


def test_a_folder_that_is_moved_while_serving_takes_no_upload_until_it_is_back(settings, tmp_path):
    with serving(settings) as service:
        service.add(photo(1))
        settings.data.rename(tmp_path / "moved")
        assert refusal(service.upload(photo(2)))[0] == 503
        assert not (settings.data / "files").exists() and not settings.sqlite_file.exists()
        (tmp_path / "moved").rename(settings.data)
        assert service.upload(photo(2)).status_code == 201


def test_lost_files_spoil_no_backup_and_can_be_added_again(sqlite_settings, tmp_path):
    photos, nightly = write_photos(tmp_path / "photos", [1, 2]), tmp_path / "nightly.zip"
    with opened(sqlite_settings, declared=True) as command:
        add_paths(command, [photos], in_place=False)
        backup(command, nightly)
        whole = nightly.read_bytes()
        shutil.rmtree(sqlite_settings.data / "files")

        saved = lookalike("backup", nightly, "--json", *flags(sqlite_settings), check=False)
        incomplete = json.loads(saved.stdout)["path"]
        assert (saved.returncode, incomplete) == (3, str(tmp_path / "nightly.incomplete.zip"))
        assert nightly.read_bytes() == whole
        restored = lookalike("restore", incomplete, "--data", tmp_path / "restored", check=False)
        assert (restored.returncode, restored.stderr.count(".jpg")) == (3, 2)

        adopted = lookalike("verify", "--adopt-store", "--json", *flags(sqlite_settings), check=False)
        assert [finding["kind"] for finding in json.loads(adopted.stdout)["findings"]] == ["missing file"] * 2
        assert add_paths(command, [photos], in_place=False).counts["added"] == 0
        assert verify(command) == []


def test_an_emptied_database_is_found_and_costs_neither_files_nor_backup(sqlite_settings, tmp_path):
    with opened(sqlite_settings, declared=True) as command:
        add_paths(command, [write_photos(tmp_path / "photos", range(11))], in_place=False)
        backup(command, tmp_path / "nightly.zip")
        with command.collection.database.writing() as db:
            db.execute(delete(images))
        assert kinds(verify(command, repair=True)) == ["unknown files"]
    sqlite_settings.sqlite_file.write_bytes(b"")
    with opened(sqlite_settings) as command:
        assert kinds(verify(command, repair=True)) == ["unknown files"]
        with pytest.raises(Conflict, match="is kept"):
            backup(command, tmp_path / "nightly.zip")
    assert len(list(sqlite_settings.data.glob("files/*/??/*"))) == 11


def test_the_next_backup_clears_the_part_file_of_a_killed_one_but_not_of_a_live_one(
    sqlite_settings, tmp_path
):
    def back_up_meanwhile(progress):
        if progress.subject == "tuesday.zip" and not (tmp_path / "other.zip").exists():
            backup(command, tmp_path / "other.zip")

    with opened(sqlite_settings, watchers=[back_up_meanwhile]) as command:
        subprocess.run(
            [
                *dying.command("app.store.dump:count"),
                "backup",
                tmp_path / "monday.zip",
                *flags(sqlite_settings),
            ]
        )
        assert len(list(tmp_path.glob("*.part"))) == 1
        backup(command, tmp_path / "tuesday.zip")
    assert sorted(path.name for path in tmp_path.glob("*.*")) == ["other.zip", "tuesday.zip"]


def test_the_file_of_a_refused_upload_is_removed(sqlite_settings):
    with serving(sqlite_settings) as service:
        files = service.collection.files
        with pytest.raises(Conflict), files.storing("0" * 64, b"bytes"):
            assert files.storage.exists("0" * 64)
            raise Conflict
        eventually(lambda: not files.storage.exists("0" * 64))
