from dataclasses import replace

import numpy as np
from sqlalchemy import select

from app.services.backfill import backfill
from app.services.collection import Collection
from app.services.feature_set import FeatureSet
from app.services.folders import add_paths
from app.store import tables
from features.color.grey_histogram import HISTOGRAM
from features.descriptor import Descriptor
from features.registry import CLASSICAL
from tests.support.pictures import photo, write_photos
from tests.support.servers import eventually, ids, refusal, serving

REVERSED = replace(HISTOGRAM, version="reversed", extract=lambda frame: HISTOGRAM.extract(frame)[::-1])
BRIGHTNESS = Descriptor(
    name="brightness",
    version="1",
    label="Brightness",
    size=1,
    components=("mean",),
    extract=lambda frame: np.float32([frame.grey.mean() / 255]),
)


def upgraded(settings):
    return FeatureSet(settings.cache, [REVERSED if d is HISTOGRAM else d for d in (*CLASSICAL, BRIGHTNESS)])


def until_filled(service):
    eventually(lambda: not service.call("GET", "/status")["pending_features"])


def test_new_versions_and_features_join_in_one_step_and_never_mix(settings):
    with serving(settings) as service:
        query, a, b, c, *_ = service.add_photos(range(6))
        session = service.feedback(query_id=query, relevant=[a], irrelevant=[b])["session_id"]
        of_upload = service.call("POST", "/sessions", content=photo(2))["session_id"]
        service.call(
            "PUT",
            "/classifiers/c",
            json={"examples": {"a": [a], "b": [b]}, "features": ["histogram", "gabor"]},
        )
        before = service.query(id=query)
        old_values = service.call("GET", f"/images/{a}/features")["features"]["histogram"]["values"]

    with Collection(settings) as other, other.database.sole("backfill") as held:
        assert held
        with serving(settings, features=upgraded(settings)) as service:
            late = service.add(photo(9))
            meanwhile = service.query(id=query)
            assert meanwhile["weights"].keys() == before["weights"].keys() - {"histogram"}
            assert service.call("GET", "/status")["pending_features"] == ["histogram", "brightness"]
            assert b not in service.nearest(session=session)
            assert service.call("GET", f"/classifiers/c/images/{a}")["label"] == "a"

    with serving(settings, features=upgraded(settings)) as service:
        until_filled(service)
        after = service.query(id=query)
        assert after["weights"].keys() == {*before["weights"], "brightness"}
        assert late in ids(after)
        assert len({each["metric_version"] for each in (before, meanwhile, after)}) == 3
        assert (
            service.call("GET", f"/images/{a}/features")["features"]["histogram"]["values"]
            == old_values[::-1]
        )
        assert "brightness" in service.query(session=session)["weights"]
        assert service.nearest(session=of_upload)[0] == b
        assert "brightness" in service.feedback(session_id=of_upload, relevant=[c])["weights"]
        assert service.call("GET", f"/classifiers/c/images/{b}")["label"] == "b"
        with service.collection.database.reading() as db:
            assert HISTOGRAM.key not in db.scalars(select(tables.feature_values.c.feature)).all()


def test_a_failed_image_is_listed_left_out_where_needed_and_tried_again(settings, tmp_path):
    archive = write_photos(tmp_path / "archive", range(3))
    with serving(settings) as service:
        add_paths(service.collection, [archive], in_place=True)
        query = service.add(photo(5))
    (archive / "1.jpg").rename(tmp_path / "away.jpg")

    with serving(settings, features=upgraded(settings)) as service:
        until_filled(service)
        [failure] = service.call("GET", "/status")["failures"]
        assert (failure["name"], "absent" in failure["reason"]) == ("1.jpg", True)
        assert failure["id"] not in service.nearest(id=query)
        assert failure["id"] in service.nearest(id=query, features="gabor")
        assert "brightness" not in service.query(id=failure["id"])["weights"]
        assert refusal(service.get(f"/query?id={failure['id']}&features=brightness"))[0] == 422
        assert service.feedback(query_id=query, relevant=[failure["id"]])["round"] == 1

    (tmp_path / "away.jpg").rename(archive / "1.jpg")
    with serving(settings, features=upgraded(settings)) as service:
        eventually(lambda: failure["id"] in service.nearest(id=query))
        assert service.call("GET", "/status")["failures"] == []


def test_a_replica_with_the_former_code_neither_mixes_versions_nor_undoes_the_upgrade(settings):
    with serving(settings) as former:
        query, _ = former.add_photos([1, 2])
        with serving(settings, features=upgraded(settings)) as current:
            until_filled(current)
            late = former.add(photo(3))
            backfill(former.collection)
            assert "histogram" not in former.query(id=query)["weights"]
            eventually(lambda: late in current.nearest(id=query, features="histogram"))


def test_the_service_stays_up_when_every_feature_changes(sqlite_settings):
    with serving(sqlite_settings) as service:
        query, other = service.add_photos([1, 2])
    all_new = FeatureSet(sqlite_settings.cache, [REVERSED])
    with (
        Collection(sqlite_settings) as holder,
        holder.database.sole("backfill"),
        serving(sqlite_settings, features=all_new) as service,
    ):
        assert (service.total(), service.call("GET", "/features")["features"]) == (2, [])
        assert refusal(service.get(f"/query?id={query}"))[0] == 503
    with serving(sqlite_settings, features=all_new) as service:
        until_filled(service)
        assert service.nearest(id=query) == [other]
