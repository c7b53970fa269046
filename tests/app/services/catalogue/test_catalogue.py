"""Features that come, go, change and fail."""

from dataclasses import replace

import numpy as np
import pytest

from app.services.catalogue.space import Space
from app.services.catalogue.values import read_values
from app.services.images.storing import read_again
from app.services.indexes.vector_rows import FEW_ROWS
from app.store import images
from features import reference
from features.descriptor import Descriptor
from features.registry import BUILT_IN
from features.semantic import DEFAULT_MODEL, Embedder, embedder
from features.semantic.centring import centring
from features.texture.gabor import GABOR
from tests.support.bulk import add_blends
from tests.support.chores import add_paths, backfill
from tests.support.pictures import photo, write_photos
from tests.support.servers import eventually, opened, refusal, serving


def brightness(frame):
    return np.float32([frame.grey.mean() / 255])


GLOW = Descriptor(name="glow", version="1", label="Glow", size=1, components=("mean",), extract=brightness)
LOCAL_GLOW = replace(GLOW, name="glow-local")


def status(service):
    return service.call("GET", "/status")


def until_filled(service):
    eventually(lambda: not status(service)["pending_features"])


def features_of(service, image):
    return service.call("GET", f"/images/{image}/features")["features"].keys()


def test_features_whose_names_begin_alike_keep_their_own_values(settings):
    with serving(settings, features=[*BUILT_IN, LOCAL_GLOW]) as service:
        image = service.add(photo(1))
    with serving(settings, features=[*BUILT_IN, LOCAL_GLOW, GLOW]) as service:
        until_filled(service)
        assert features_of(service, image) >= {"glow", "glow-local"}


def test_a_command_that_lacks_a_feature_keeps_it_and_the_service_fills_it_in(settings, tmp_path):
    with serving(settings, features=[*BUILT_IN, GLOW]) as service:
        query = service.add(photo(1))
        with opened(settings, declared=True) as command:
            add_paths(command, [write_photos(tmp_path / "photos", [2])], in_place=False)
            backfill(command)
        assert "glow" in service.query(id=query)["weights"]
        eventually(lambda: service.nearest(id=query, features="glow"))
        assert status(service)["failures"] == []


def test_a_service_that_lacks_a_feature_names_it_and_loses_no_values(sqlite_settings):
    with serving(sqlite_settings, features=[*BUILT_IN, GLOW]) as service:
        first = service.add(photo(1))
    with serving(sqlite_settings) as service:
        second = service.add(photo(2))
        description = service.runtime.extractor.describe(photo(1), BUILT_IN)
        with service.collection.changing() as change:
            read_again(change, images.get(change.db, first), description)
            assert read_values(change.db, first, [GLOW])
        assert (status(service)["unavailable_features"], service.nearest(id=first)) == (["glow"], [second])
    with serving(sqlite_settings, features=[*BUILT_IN, GLOW]) as service:
        assert "glow" in features_of(service, first)
        eventually(lambda: "glow" in features_of(service, second))


def test_only_a_server_brings_back_a_version_that_was_left_behind(sqlite_settings):
    def version_after(start):
        with start as process:
            return process.collection.catalogue().entries["glow"].version

    old, new = [GLOW], [replace(GLOW, version="2")]
    assert version_after(opened(sqlite_settings, declared=True, features=old)) == "1"
    assert version_after(opened(sqlite_settings, declared=True, features=new)) == "2"
    assert version_after(opened(sqlite_settings, declared=True, features=old)) == "2"
    assert version_after(serving(sqlite_settings, features=old)) == "1"


def raises(_):
    raise RuntimeError("a\0b\ud800")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda _: np.zeros(3), "shape"),
        (lambda _: np.float32([np.nan]), "not finite"),
        (raises, "RuntimeError"),
    ],
    ids=["wrong size", "nan", "raises"],
)
def test_a_feature_that_fails_on_some_images_is_only_their_failure(sqlite_settings, fault, cause):
    def fails_on_blue(frame):
        red, _, blue = frame.rgb.mean(axis=(0, 1))
        return fault(frame) if blue > red else brightness(frame)

    with serving(sqlite_settings) as service:
        query, stored_blue = service.add(photo(1, "red")), service.add(photo(2, "blue"))
    with serving(sqlite_settings, features=[*BUILT_IN, replace(GLOW, extract=fails_on_blue)]) as service:
        until_filled(service)
        new_blue, new_red = service.add(photo(3, "blue")), service.add(photo(4, "red"))
        failures = status(service)["failures"]
        assert [(failure["id"], cause in failure["reason"]) for failure in failures] == [
            (stored_blue, True),
            (new_blue, True),
        ]
        assert sorted(service.nearest(id=query)) == [stored_blue, new_blue, new_red]
        assert service.nearest(id=query, features="glow") == [new_red]
        assert "glow" not in service.call("POST", "/query", content=photo(5, "blue"))["weights"]


def test_a_classifier_or_session_whose_features_are_all_out_of_use_says_so(sqlite_settings):
    with serving(sqlite_settings, features=[*BUILT_IN, GLOW]) as service:
        a, b = service.add_photos([1, 2])
        service.call("PUT", "/classifiers/c", json={"examples": {"a": [a], "b": [b]}, "features": ["glow"]})
        session = service.call("POST", f"/sessions?id={a}&weights=glow")["session_id"]
    with serving(sqlite_settings) as service:
        for route in (f"/classifiers/c/images/{a}", f"/query?session={session}"):
            code, detail = refusal(service.get(route))
            assert (code, "glow" in detail) == (409, True)


def test_a_changed_transform_rebuilds_the_index(sqlite_settings):
    with serving(sqlite_settings) as service:
        first, *_ = add_blends(service, photo(0), photo(1), np.linspace(0, 1, FEW_ROWS + 9))
        service.collection.maintain_indexes()
        version = service.query(id=first)["metric_version"]

    changed = replace(GABOR, transform=lambda values: values**0.4)
    with serving(
        sqlite_settings, features=[changed if each is GABOR else each for each in BUILT_IN]
    ) as service:
        ranking = service.call("POST", "/query?features=gabor", content=photo(0))
        assert ranking["metric_version"] != version
        assert (ranking["results"][0]["id"], ranking["results"][0]["distance"]) == (
            first,
            pytest.approx(0, abs=1e-5),
        )


def test_the_metric_version_follows_the_whitening(monkeypatch):
    shipped, before = reference.reference(GABOR), Space([GABOR]).version
    whitening = replace(shipped.whitening, centre=shipped.whitening.centre + 1e-9)
    monkeypatch.setattr(reference, "reference", lambda _: replace(shipped, whitening=whitening))
    assert Space([replace(GABOR, label="Not cached")]).version != before


def test_the_metric_version_follows_the_semantic_centring(monkeypatch, tmp_path):
    def version():
        return Space([Embedder(DEFAULT_MODEL, tmp_path).descriptor]).version

    shipped, before = centring("siglip1"), version()
    assert version() == before
    monkeypatch.setattr(
        embedder, "centring", lambda _: replace(shipped, picture_mean=shipped.picture_mean * 1.02)
    )
    assert version() != before
