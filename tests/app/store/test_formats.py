"""What every earlier version stored still opens, whole."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from app.services.backup import restore
from app.services.collection import Collection
from app.store.database import SCHEMA_VERSION
from tests.support.pictures import photo
from tests.support.servers import eventually, ids, serving

FORMATS = sorted(Path(__file__).with_name("formats").glob("[0-9]*"))
every_format = pytest.mark.parametrize("kept", FORMATS, ids=lambda path: path.name)


def assert_same_results(service, kept):
    eventually(lambda: not service.call("GET", "/status")["pending_features"])
    for route, then in json.loads((kept / "replies.json").read_text()).items():
        now = service.call("GET", route)
        for field in then.keys() & {"images", "total", "marks", "round", "history", "label"}:
            assert now[field] == then[field], route
        if "results" in then:
            assert ids(now) == ids(then), route
            if now["metric_version"] == then["metric_version"]:
                distances = [[result["distance"] for result in each["results"]] for each in (now, then)]
                assert distances[0] == pytest.approx(distances[1], rel=1e-5)
    for image in service.call("GET", "/images")["images"]:
        assert hashlib.sha256(service.get(image["file_url"]).content).hexdigest() == image["sha256"]
    assert service.add(photo(9)) == 5


def test_todays_format_is_kept():
    assert FORMATS[-1].name == SCHEMA_VERSION


@every_format
def test_a_stored_collection_opens(kept, sqlite_settings):
    shutil.unpack_archive(kept / "data.zip", sqlite_settings.data)
    with serving(sqlite_settings) as service:
        assert_same_results(service, kept)


@every_format
def test_a_stored_backup_restores(kept, settings):
    with Collection(settings) as collection:
        restore(collection, kept / "backup.zip")
    with serving(settings) as service:
        assert_same_results(service, kept)
