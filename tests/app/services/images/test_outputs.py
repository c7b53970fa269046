import os

import pytest

from app.errors import Invalid
from app.services.images.outputs import output_file
from app.settings import Settings
from tests.support.chores import add_paths
from tests.support.pictures import write_photos
from tests.support.servers import opened


def write(path, collection=None):
    with output_file(path, collection) as file:
        file.write(b"output")


def test_no_output_replaces_a_file_that_the_collection_needs(tmp_path):
    data, database = tmp_path / "data", tmp_path / "elsewhere.db"
    archive = write_photos(tmp_path / "archive", [1])
    [original] = archive.iterdir()
    [linked_original] = write_photos(tmp_path / "far", [2]).iterdir()
    (archive / "link.jpg").symlink_to(linked_original)
    (tmp_path / "to-data").symlink_to(data)
    (tmp_path / "to-database").symlink_to(database)
    with opened(Settings(data=data, database=f"sqlite:///{database}"), declared=True) as command:
        add_paths(command, [archive], in_place=True)
        add_paths(command, [write_photos(tmp_path / "copied", [3])], in_place=False)
        [stored] = data.glob("files/*/??/*")
        needed = [database, tmp_path / "elsewhere.db-wal", tmp_path / "to-database", stored, data / "api-key"]
        needed += [tmp_path / "to-data/index/new", archive / "../data/files/new", original, linked_original]
        for path in needed:
            with pytest.raises(Invalid, match="never overwritten"):
                write(path, command.collection)

        for path in (data / "nightly.zip", data / "nightly.zip", archive / "list.csv"):
            write(path, command.collection)
            assert path.read_bytes() == b"output"


def test_a_collection_that_is_not_open_is_spared_too(sqlite_settings):
    with opened(sqlite_settings):
        pass
    with pytest.raises(Invalid, match="part of a collection"):
        write(sqlite_settings.sqlite_file)


def test_an_output_follows_a_link_and_never_replaces_a_pipe_or_a_folder(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    write(tmp_path / "link")
    assert (tmp_path / "target").read_bytes() == b"output"
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "pipe", tmp_path):
        with pytest.raises(Invalid, match="not an ordinary file"):
            write(path)
