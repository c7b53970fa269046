import pytest

from app import limits
from app.settings import Settings
from tests.support.chores import backup, restore
from tests.support.pictures import photo
from tests.support.servers import ids, refusal, serving


@pytest.fixture
def small(sqlite_settings):
    with serving(sqlite_settings) as service:
        service.add_photos(range(6))
        yield service


def mark(service, name, **marks):
    return service.call("POST", "/tags/suggestions", params={"name": name}, json=marks)


def members(service, name):
    return {image["id"] for image in service.call("GET", "/images", params={"tag": name})["images"]}


def state(service, name):
    """The tagged images and the refused ones."""
    everything = {image["id"] for image in service.call("GET", "/images")["images"]}
    open_ones = set(ids(service.call("GET", "/tags/suggestions", params={"name": name})))
    return members(service, name), everything - open_ones - members(service, name)


def test_marks_tag_refuse_and_take_back(service):
    service.add_photos(range(6))
    name = "a/b & é?"
    assert set(ids(mark(service, name, relevant=[1, 2, 2], irrelevant=[3, 4]))) == {5, 6}
    assert state(service, name) == ({1, 2}, {3, 4})
    mark(service, name, relevant=[3], irrelevant=[2, 4])
    assert state(service, name) == ({1, 3}, {2, 4})
    mark(service, name, withdrawn=[2, 3, 5])
    assert state(service, name) == ({1}, {4})
    assert mark(service, name, withdrawn=[1, 4]) == {"results": [], "remaining": None}
    assert refusal(service.get("/tags/suggestions", params={"name": name}))[0] == 404


def test_a_refused_request_marks_nothing(small):
    small.call("PATCH", "/images/6", json={"tags": [str(n) for n in range(limits.TAGS)]})
    for status, query, marks in [
        (404, "", {"relevant": [1], "irrelevant": [99]}),
        (422, "", {"relevant": [1, 2], "withdrawn": [2]}),
        (422, "&where=file.nothing=1", {"relevant": [1]}),
        (413, "", {"relevant": [1, 6]}),
    ]:
        assert refusal(small.post(f"/tags/suggestions?name=t{query}", json=marks))[0] == status
    assert not members(small, "t")


def test_tagging_in_any_other_way_ends_a_refusal(small):
    mark(small, "t", relevant=[1], irrelevant=[2, 3, 4])
    small.call("PATCH", "/images/2", json={"add_tags": ["t"]})
    assert small.add(photo(2), "2.jpg", tag="t") == 3
    small.call("PATCH", "/images/4", json={"add_tags": ["other"]})
    assert state(small, "t") == ({1, 2, 3}, {4})
    for image_id in (2, 3):
        small.call("PATCH", f"/images/{image_id}", json={"remove_tags": ["t"]})
    assert state(small, "t") == ({1}, {4})


def test_refusals_follow_images_through_merges_and_backups(service, tmp_path):
    service.add_photos(range(7))
    mark(service, "t", relevant=[1, 4], irrelevant=[2, 5, 7])
    service.call("POST", "/images/merge", json={"keep": 3, "remove": [2]})
    service.call("POST", "/images/merge", json={"keep": 5, "remove": [4]})
    service.call("DELETE", "/images/7")
    assert state(service, "t") == ({1, 5}, {3})

    backup(service, tmp_path / "backup.zip")
    with serving(Settings(data=tmp_path / "restored")) as restored:
        restore(restored, tmp_path / "backup.zip")
        assert state(restored, "t") == ({1, 5}, {3})


def test_renaming_merging_and_deleting(service):
    service.add_photos(range(7), tag="kept")
    mark(service, "old", relevant=[1, 2], irrelevant=[3, 4])
    mark(service, "other", relevant=[1, 3], irrelevant=[2, 5])
    assert service.call("PATCH", "/tags?name=old", json={"name": "new"}) == {"name": "new", "images": 2}
    service.call("PATCH", "/tags?name=new", json={"name": "new"})
    assert state(service, "new") == ({1, 2}, {3, 4})

    service.call("PATCH", "/tags?name=new", json={"name": "other"})
    assert state(service, "other") == ({1, 2, 3}, {4, 5})
    assert service.call("GET", "/images/1")["tags"] == ["kept", "other"]

    service.call("DELETE", "/tags?name=other")
    assert service.call("GET", "/tags")["tags"] == {"kept": 7}
    for name in ("old", "new", "other"):
        assert refusal(service.delete(f"/tags?name={name}"))[0] == 404
        assert refusal(service.get(f"/tags/doubts?name={name}"))[0] == 404


def test_a_session_is_saved_with_its_bad_marks(small):
    session = small.feedback(query_id=1, relevant=[2, 3], grades={4: -2, 5: -1})["session_id"]
    small.call("DELETE", "/images/3")
    saved = small.call("POST", f"/sessions/{session}/save", json={"tag": "t"})
    assert saved == {"tag": "t", "tagged": 1, "refused": 2}
    assert state(small, "t") == ({2}, {4, 5})
    small.call("POST", f"/sessions/{session}/save", json={"tag": "t", "include_query": True})
    assert state(small, "t") == ({1, 2}, {4, 5})
    assert refusal(small.post("/sessions/gone/save", json={"tag": "t"}))[0] == 404
