import json
from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageOps
from skimage import data

from app.services.indexes import keypoints as indexing
from app.settings import Settings
from features.frame import Frame
from features.keypoints import KEYPOINTS
from features.registry import BUILT_IN
from tests.support import chores
from tests.support.bulk import insert_images
from tests.support.pictures import encode
from tests.support.servers import flags, ids, lookalike, opened, refusal, serving

OWNER, READER = "the-full-key-0123456789", "the-read-only-key-0123456789"


@cache
def picture(name, side=320):
    return ImageOps.contain(Image.fromarray(getattr(data, name)()), (side, side)).convert("RGB")


def jpeg(image):
    return encode(image, "JPEG", quality=85)


def crop(name):
    """The middle half of each side."""
    width, height = picture(name).size
    return jpeg(picture(name).crop((width / 4, height / 4, 3 * width / 4, 3 * height / 4)))


def matches(client, file=None, **params):
    return client.call("GET" if file is None else "POST", "/matches", params=params, content=file)


def test_matches_follow_every_write_at_once(service):
    assert ids(matches(service, crop("coffee"))) == []
    cup = service.add(jpeg(picture("coffee")), key="cup")
    service.add(jpeg(picture("chelsea")))

    [found] = service.call("POST", "/matches", files={"file": crop("coffee")})["results"]
    assert (found["id"], found["key"], found["mirrored"]) == (cup, "cup", False)
    assert np.array(found["transform"]) == pytest.approx(
        np.array([[0.5, 0, 0.25], [0, 0.5, 0.25], [0, 0, 1]]), abs=0.01
    )
    assert (found["query_share"], found["share"], found["score"]) == pytest.approx((1, 0.25, 0.5), abs=0.02)
    assert np.min(found["outline"], axis=0) == pytest.approx((0.25, 0.25), abs=0.01)
    assert service.total() == 2

    detail = service.add(crop("coffee"))
    assert ids(matches(service, id=cup)) == ids(matches(service, key="cup")) == [detail]
    service.add(jpeg(picture("rocket")), key="cup")
    assert ids(matches(service, id=detail)) == []
    assert ids(matches(service, crop("rocket"))) == [cup]
    service.call("DELETE", f"/images/{cup}")
    assert ids(matches(service, crop("rocket"))) == []


def test_a_region_finds_its_own_part_and_is_placed_in_the_whole_upright_picture(sqlite_settings):
    collage = Image.new("RGB", (640, 320))
    collage.paste(picture("astronaut"), (0, 0))
    collage.paste(ImageOps.mirror(picture("camera")), (320, 0))
    exif = Image.Exif()
    exif[0x0112] = 6  # It is stored on its side.
    file = encode(collage.rotate(90, expand=True), "JPEG", exif=exif)
    with serving(sqlite_settings) as service:
        left, right = (service.add(jpeg(picture(name))) for name in ("astronaut", "camera"))
        assert sorted(ids(matches(service, file))) == [left, right]
        stored = service.add(file)
        for reply in (
            matches(service, id=stored, region="0.5,0,0.5,1"),
            matches(service, file, region="0.5,0,0.5,1"),
        ):
            [found] = [each for each in reply["results"] if each["id"] != stored]
            assert (found["id"], found["mirrored"]) == (right, True)
            x, y, w = np.array(found["transform"]) @ (0.6, 0.3, 1)
            assert (x / w, y / w) == pytest.approx((0.8, 0.3), abs=0.01)
            assert np.min(found["query_outline"], axis=0) == pytest.approx((0.5, 0), abs=0.01)
            assert found["query_share"] == pytest.approx(0.5, abs=0.02)


def test_filters_groups_and_pages_reach_past_a_flood_of_copies(sqlite_settings):
    with serving(sqlite_settings) as service:
        file = jpeg(picture("coffee"))
        described = service.runtime.extractor.describe(file, [KEYPOINTS])
        values = {name: [value] * 300 for name, (_, value) in described.values.items()}
        flood = insert_images(
            service.collection, values, [described.thumbnail], [{"metadata": {"shop": "a"}}] * 300
        )
        rare = service.add(crop("coffee"), tag="rare", metadata=json.dumps({"shop": "b"}))

        first = ids(matches(service, file, k=6))
        assert len(first) == 6
        assert set(first) < set(flood)
        assert ids(matches(service, file, k=3, offset=3)) == first[3:]
        assert ids(matches(service, file, tag="rare")) == [rare]
        one_of_the_flood, other = ids(matches(service, file, group_by="shop"))
        assert (one_of_the_flood in flood, other) == (True, rare)
        assert ids(matches(service, id=flood[9], group_by="shop")) == [rare]


def test_bad_requests_name_their_cause(sqlite_settings):
    with serving(sqlite_settings) as service:
        image = service.add(crop("coffee"))
        for params, status, words in [
            ({}, 422, "exactly one of `id`, `key`"),
            ({"id": image, "key": "a"}, 422, "exactly one"),
            ({"id": 99}, 404, "99"),
            ({"key": "none"}, 404, "none"),
            ({"id": image, "region": "0,0,2,1"}, 422, "inside the picture"),
            ({"id": image, "k": 1000, "offset": 1}, 422, "past 1000 matches"),
        ]:
            code, detail = refusal(service.get("/matches", params=params))
            assert (code, words in detail) == (status, True), detail
        assert refusal(service.post("/matches", content=b"not a picture"))[0] == 415
        assert refusal(service.post("/matches"))[0] in (415, 422)
        assert ids(matches(service, id=image, region="0.5,0.5,0.0001,0.0001")) == []


def test_the_read_only_key_learns_no_more_than_the_thumbnail_shows(tmp_path):
    wall = Image.new("RGB", (6000, 4000), "grey")
    wall.paste(picture("astronaut", 150), (3000, 2000))
    region = "0.5,0.5,0.025,0.0375"
    with serving(Settings(data=tmp_path, api_key=OWNER, read_key=READER)) as service:
        service.headers["authorization"] = f"Bearer {OWNER}"
        large, small = service.add(jpeg(wall)), service.add(jpeg(picture("astronaut")))
        assert ids(matches(service, id=large, region=region)) == [small]
        service.headers["authorization"] = f"Bearer {READER}"
        assert ids(matches(service, id=large, region=region)) == []
        [found] = matches(service, crop("astronaut"))["results"]
        assert "path" not in found["file"]


def test_an_older_collection_is_filled_in_and_an_absent_original_still_matches(sqlite_settings, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    (photos / "a.jpg").write_bytes(jpeg(picture("coffee")))
    (photos / "b.jpg").write_bytes(crop("coffee"))
    older = [feature for feature in BUILT_IN if feature is not KEYPOINTS]
    with opened(sqlite_settings, declared=True, features=older) as before:
        chores.add_paths(before, [photos], in_place=True)
    with serving(sqlite_settings, features=older) as service:
        status, detail = refusal(service.get("/matches", params={"id": 1}))
        assert (status, "GET /status" in detail) == (503, True)

    (photos / "notes.txt").write_text("not a picture")
    (photos / "cut.jpg").write_bytes(crop("coffee")[:900])
    (photos / "new.jpg").write_bytes(jpeg(picture("rocket")))
    done = lookalike("match", photos, "--json", *flags(sqlite_settings), check=False)
    report = json.loads(done.stdout)
    found = {file["name"]: [each["name"] for each in file["results"]] for file in report["files"]}
    assert found == {"a.jpg": ["b.jpg"], "b.jpg": ["a.jpg"], "new.jpg": []}
    assert (done.returncode, report["skipped"], [each["name"] for each in report["failures"]]) == (
        3,
        1,
        ["cut.jpg"],
    )

    (photos / "a.jpg").unlink()
    [a] = [each for file in report["files"] for each in file["results"] if each["name"] == "a.jpg"]
    _, row = lookalike("match", a["id"], *flags(sqlite_settings)).stdout.splitlines()
    assert row.split()[2:] == ["b.jpg", "25%", "100%"]


def test_a_snapshot_is_written_checked_and_rebuilt_when_damaged(sqlite_settings, monkeypatch):
    monkeypatch.setattr(indexing, "FEW_ROWS", 1)
    monkeypatch.setattr(indexing, "BATCH", 2)
    monkeypatch.setattr("app.services.indexes.scratch.LARGE_BYTES", 0)

    def held(service):
        service.collection.maintain_indexes(tidy=True)
        with service.collection.view() as view:
            return view.indexes.keypoints.at(view.db, view.head, view.catalogue)

    with serving(sqlite_settings) as service:
        cup, cat, _ = (service.add(jpeg(picture(name))) for name in ("coffee", "chelsea", "rocket"))
        assert held(service).recent_rows <= 1
        service.call("DELETE", f"/images/{cat}")
        index = held(service)
        assert sum(len(each.ids) for each in index.segments) == 2
        assert not chores.verify(service)
    with index.saved[0].file.open("r+b") as file:
        file.write(b"damage")
    with serving(sqlite_settings) as service:
        assert ids(matches(service, crop("coffee"))) == [cup]


def test_the_overlay_shows_the_keypoints(sqlite_settings):
    with serving(sqlite_settings) as service:
        image = service.add(jpeg(picture("coffee")))
        reply = service.get(f"/images/{image}/overlay/keypoints")
        assert reply.headers["content-type"] == "image/png"
    red, _, blue = KEYPOINTS.overlay(Frame(np.asarray(picture("camera")))).astype(int).T
    assert np.count_nonzero(red - blue > 80) > 1000
    assert np.count_nonzero(blue - red > 80) > 1000
