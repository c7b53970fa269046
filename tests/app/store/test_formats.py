"""What every earlier version stored still opens, whole."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from app.services.maintenance.status import status
from app.store.migrating import SCHEMA_VERSION
from tests.support.chores import restore, verify
from tests.support.pictures import photo
from tests.support.servers import eventually, ids, opened, serving

FORMATS = sorted(Path(__file__).with_name("formats").glob("[0-9]*"))
every_format = pytest.mark.parametrize("kept", FORMATS, ids=lambda path: path.name)


def assert_same_results(service, kept):
    eventually(lambda: not service.call("GET", "/status")["pending_features"])
    for route, then in json.loads((kept / "replies.json").read_text()).items():
        now = service.call("GET", route)
        for field in then.keys() & {"total", "marks", "round", "history", "label", "query_id", "method"}:
            assert now[field] == then[field], route
        for image_now, image_then in zip(now.get("images", []), then.get("images", []), strict=True):
            assert image_now == image_now | image_then | {"file": image_now["file"]}
            assert image_now["file"]["bytes"]
        if "results" in then:
            assert ids(now) == ids(then), route
        # Distances compare only between the same vectors under the same weights.
        same_vectors = now.get("metric_version") == then.get("metric_version", "none")
        if "results" in then and same_vectors and now["weights"] == pytest.approx(then["weights"]):
            distances = [[result["distance"] for result in each["results"]] for each in (now, then)]
            assert distances[0] == pytest.approx(distances[1], rel=1e-5)
    for image in service.call("GET", "/images")["images"]:
        assert hashlib.sha256(service.get(image["file_url"]).content).hexdigest() == image["sha256"]
    assert service.add(photo(9)) == 5
    assert verify(service) == []


def test_todays_format_is_kept():
    assert FORMATS[-1].name == SCHEMA_VERSION


@every_format
def test_a_stored_collection_opens(kept, sqlite_settings):
    shutil.unpack_archive(kept / "data.zip", sqlite_settings.data)
    with serving(sqlite_settings) as service:
        assert_same_results(service, kept)


@every_format
def test_a_collection_that_was_stored_on_postgres_opens(kept, postgres_settings):
    data = postgres_settings.data
    shutil.unpack_archive(kept / "postgres.zip", data)
    with psycopg.connect(postgres_settings.database_url) as db:
        db.execute((data / "dump.sql").read_bytes())
    with serving(postgres_settings) as service:
        assert_same_results(service, data)


@every_format
def test_a_stored_backup_restores(kept, settings):
    with opened(settings) as command:
        restore(command, kept / "backup.zip")
    with serving(settings) as service:
        assert_same_results(service, kept)


def test_a_collection_of_format_0001_opens_in_the_middle_of_a_backfill(sqlite_settings):
    """Image 1 has both versions of a feature, image 2 has only the former, and image 3 has failed."""
    shutil.unpack_archive(FORMATS[0] / "data.zip", sqlite_settings.data)
    with closing(sqlite3.connect(sqlite_settings.sqlite_file)) as db:
        db.executescript("""
            UPDATE feature_values SET feature = 'gabor-0' WHERE feature = 'gabor-1' AND image_id > 1;
            INSERT INTO feature_values VALUES (1, 'gabor-0', zeroblob(64));
            UPDATE collection SET active = replace(active, '"gabor-1",', '');
            INSERT INTO failures VALUES (3, 'The drive was away.', '2999-01-01 00:00:00.000000');
        """)
    with opened(sqlite_settings) as (collection, _), collection.view() as view:
        assert status(view).pending_features == ["gabor"]
        assert [(failure.id, failure.reason) for failure in status(view).failures] == [
            (3, "The drive was away.")
        ]
    with serving(sqlite_settings) as service:
        assert_same_results(service, FORMATS[0])
