from dataclasses import replace

import numpy as np
from sqlalchemy import select

from app.services.images.storing import read_again
from app.store import images
from app.store.tables.features import feature_values
from features.color.grey_histogram import HISTOGRAM
from features.descriptor import Descriptor
from features.facts import FACTS
from features.registry import BUILT_IN, CLASSICAL
from tests.support.chores import add_paths, backfill
from tests.support.pictures import encode, photo, scene, write_photos
from tests.support.servers import eventually, ids, opened, refusal, serving

REVERSED = replace(HISTOGRAM, version="reversed", extract=lambda frame: HISTOGRAM.extract(frame)[::-1])
BRIGHTNESS = Descriptor(
    name="brightness",
    version="1",
    label="Brightness",
    size=1,
    components=("mean",),
    extract=lambda frame: np.float32([frame.grey.mean() / 255]),
)
UPGRADED = [REVERSED if feature is HISTOGRAM else feature for feature in (*BUILT_IN, BRIGHTNESS)]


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

    with opened(settings) as (other, _), other.database.try_lock("backfill") as held:
        assert held
        with serving(settings, features=UPGRADED) as service:
            late = service.add(photo(9))
            meanwhile = service.query(id=query)
            assert meanwhile["weights"].keys() == before["weights"].keys() - {"histogram"}
            assert service.call("GET", "/status")["pending_features"] == ["histogram", "brightness"]
            assert b not in service.nearest(session=session)
            assert service.call("GET", f"/classifiers/c/images/{a}")["label"] == "a"

    with serving(settings, features=UPGRADED) as service:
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
            versions = select(feature_values.c.version).where(feature_values.c.feature == "histogram")
            assert set(db.scalars(versions)) == {"reversed"}


def test_a_failed_image_is_listed_stays_ranked_and_is_tried_again(settings, tmp_path):
    archive = write_photos(tmp_path / "archive", range(3))
    with serving(settings) as service:
        add_paths(service, [archive], in_place=True)
        query = service.add(photo(5))
    (archive / "1.jpg").rename(tmp_path / "away.jpg")

    with serving(settings, features=UPGRADED) as service:
        until_filled(service)
        [failure] = service.call("GET", "/status")["failures"]
        assert (failure["name"], "absent" in failure["reason"]) == ("1.jpg", True)
        assert failure["id"] in service.nearest(id=query)
        assert failure["id"] not in service.nearest(id=query, features="brightness")
        assert failure["id"] in service.nearest(id=query, features="gabor")
        assert "brightness" not in service.query(id=failure["id"])["weights"]
        assert refusal(service.get(f"/query?id={failure['id']}&features=brightness"))[0] == 422
        assert service.feedback(query_id=query, relevant=[failure["id"]])["round"] == 1

    (tmp_path / "away.jpg").rename(archive / "1.jpg")
    with serving(settings, features=UPGRADED) as service:
        eventually(lambda: failure["id"] in service.nearest(id=query, features="brightness"))
        assert service.call("GET", "/status")["failures"] == []


def test_a_replica_with_the_former_code_neither_mixes_versions_nor_undoes_the_upgrade(settings):
    with serving(settings) as former:
        query, _ = former.add_photos([1, 2])
        with serving(settings, features=UPGRADED) as current:
            until_filled(current)
            late = former.add(photo(3))
            backfill(former)
            assert "histogram" not in former.query(id=query)["weights"]
            eventually(lambda: late in current.nearest(id=query, features="histogram"))


def test_the_service_stays_up_when_every_feature_changes(sqlite_settings):
    with serving(sqlite_settings) as service:
        query, other = service.add_photos([1, 2])
    all_new = [replace(feature, version="next") for feature in CLASSICAL]
    with (
        opened(sqlite_settings) as (holder, _),
        holder.database.try_lock("backfill"),
        serving(sqlite_settings, features=all_new) as service,
    ):
        assert (service.total(), service.call("GET", "/features")["features"]) == (2, [])
        assert refusal(service.get(f"/query?id={query}"))[0] == 503
    with serving(sqlite_settings, features=all_new) as service:
        until_filled(service)
        assert service.nearest(id=query) == [other]


def test_an_upgrade_while_the_drive_is_unmounted_keeps_every_image_ranked(sqlite_settings, tmp_path):
    archive = write_photos(tmp_path / "archive", range(5))
    with serving(sqlite_settings) as service:
        add_paths(service, [archive], in_place=True)
    archive.rename(tmp_path / "unmounted")

    with serving(sqlite_settings, features=UPGRADED) as service:
        until_filled(service)
        ranking = service.call("POST", "/query", content=photo(3))
        assert (len(ids(ranking)), ranking["results"][0]["name"]) == (5, "3.jpg")
        lacking_parts = {result["parts"]["brightness"] for result in ranking["results"]}
        assert len(lacking_parts) == 1 and min(lacking_parts) > 0
        assert len(service.nearest(id=1)) == 4


def test_an_image_that_was_stored_under_a_wrong_reading_is_read_again(sqlite_settings):
    with serving(sqlite_settings) as service:
        misread, twin = service.add(photo(1)), service.add(photo(1), "twin")
        wrong = service.runtime.extractor.describe(encode(scene(2, size=(160, 120))), BUILT_IN)
        with service.collection.changing() as change:
            read_again(change, images.get(change.db, misread), wrong)
        assert service.query(id=twin)["results"][0]["distance"] > 0.1

    next_reading = [replace(FACTS, version="next") if feature is FACTS else feature for feature in BUILT_IN]
    with serving(sqlite_settings, features=next_reading) as service:
        until_filled(service)
        [result] = service.query(id=twin)["results"]
        assert (result["distance"], result["width"]) == (0, 192)
