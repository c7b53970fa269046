import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.support.pictures import encode, photo, scene
from tests.support.servers import refusal


def stored_files(service):
    return set(service.collection.files.storage.names())


def test_an_upload_is_described_stored_and_searchable(service):
    data = encode(scene(1, size=(300, 200)), "WEBP")
    reply = service.upload(
        data, "a.jpg", key="sku", tag=["x", "y", "x"], metadata='{"price": 9, "note": null}'
    )
    image = reply.json()

    assert reply.status_code == 201
    assert (
        image.items()
        >= {"key": "sku", "name": "a.jpg", "width": 300, "height": 200, "tags": ["x", "y"]}.items()
    )
    assert image["metadata"] == {"price": 9, "note": None}
    assert image["sha256"] == hashlib.sha256(data).hexdigest()
    assert service.call("GET", f"/images/{image['id']}") == image
    file = service.get(image["file_url"])
    assert (file.content, file.headers["content-type"]) == (data, "image/webp")
    assert service.get(image["thumbnail_url"]).content.startswith(b"\xff\xd8")
    assert service.nearest(id=service.add(photo(2))) == [image["id"]]


def test_the_bare_body_works_as_curl_sends_it(service):
    reply = service.post(
        "/images",
        params={"name": "raw.png", "tag": ["a", "b"], "metadata": '{"n": 1}'},
        content=photo(1),
        headers={"content-type": "application/x-www-form-urlencoded"},
    )
    assert reply.status_code == 201
    assert [reply.json()[field] for field in ("name", "tags", "metadata")] == [
        "raw.png",
        ["a", "b"],
        {"n": 1},
    ]


def test_a_retry_gets_the_same_image_and_adds_its_labels(service):
    first = service.add(photo(1), tag="a", metadata='{"size": {"w": 1}, "kept": 1}')
    again = service.upload(photo(1), tag="b", metadata='{"size": {"h": 2}}')
    assert (again.status_code, again.json()["id"]) == (200, first)
    assert again.json()["tags"] == ["a", "b"]
    assert again.json()["metadata"] == {"size": {"w": 1, "h": 2}, "kept": 1}


def test_the_same_upload_at_the_same_moment_makes_one_image(service):
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(service.upload, [photo(1)] * 6))
    assert sorted(reply.status_code for reply in replies) == [200] * 5 + [201]
    assert len({reply.json()["id"] for reply in replies}) == service.total() == 1


def test_images_with_the_same_bytes_share_a_file_until_the_last_goes(service):
    first, second = service.add(photo(1), "one"), service.add(photo(1), "two")
    assert len(stored_files(service)) == 1
    service.call("DELETE", f"/images/{first}")
    assert service.get(f"/images/{second}/file").content == photo(1)
    service.call("DELETE", f"/images/{second}")
    assert not stored_files(service)


def test_deleting_the_last_user_of_a_file_never_races_with_its_upload(service):
    data, current = photo(1), service.add(photo(1), "0")
    with ThreadPoolExecutor(2) as pool:
        for turn in range(1, 15):
            deletion = pool.submit(service.call, "DELETE", f"/images/{current}")
            current = service.add(data, str(turn))
            deletion.result()
            assert service.get(f"/images/{current}/file").content == data


def test_a_known_key_takes_the_new_picture(service):
    old_twin, new_twin = service.add(photo(1), "old"), service.add(photo(2), "new")
    before = service.upload(photo(1), key="sku", tag="kept").json()
    after = service.upload(photo(2), "better.jpg", key="sku")

    assert after.status_code == 200
    assert [after.json()[field] for field in ("id", "name", "tags")] == [before["id"], "better.jpg", ["kept"]]
    assert after.json()["thumbnail_url"] != before["thumbnail_url"]
    assert service.nearest(id=new_twin, max_distance=1e-4) == [before["id"]]
    assert service.nearest(id=old_twin, max_distance=1e-4) == []


def test_a_replaced_picture_leaves_no_file(service):
    service.add(photo(1), key="sku")
    service.add(photo(2), key="sku")
    assert stored_files(service) == {hashlib.sha256(photo(2)).hexdigest()}


def test_names_stay_text(service):
    for name in ["测试 ❤️.jpg", "../../x", "<img src=x>", "[bold]x", "a\r\nSet-Cookie: b"]:
        image = service.call("POST", "/images", params={"name": name}, content=photo(1))
        headers = service.get(image["file_url"]).headers
        assert service.call("GET", f"/images/{image['id']}")["name"] == name
        assert headers["content-disposition"].endswith(quote(name.rpartition("/")[2], safe=""))
        assert "set-cookie" not in headers
    assert stored_files(service) == {image["sha256"]}


def test_bad_uploads_name_their_cause_and_store_nothing(service):
    whole = photo(1)
    for reply, status, cause in [
        (service.upload(whole[: len(whole) // 2]), 422, "damaged"),
        (service.upload(b""), 415, "empty"),
        (service.upload(b"%PDF-1.7"), 415, "PDF"),
        (service.post("/images"), 422, "no file"),
        (service.post("/images", params={"name": "a\0b"}, content=whole), 422, "NUL"),
        (service.upload(whole, tag="a\0b"), 422, "NUL"),
        (service.upload(whole, metadata=json.dumps({"a": ["\0"]})), 422, "NUL"),
        (service.upload(whole, metadata='{"a": NaN}'), 422, "not valid JSON"),
        (service.upload(whole, metadata="[1]"), 422, "metadata"),
        (service.upload(whole, tags="x"), 422, "'tags' is not known"),
        (service.post("/images", files={"image": ("a", whole)}), 422, "'image' is not known"),
        (service.post("/images", files={"file": (None, "text")}), 422, "file=@"),
        (
            service.post("/images", content=b"x", headers={"content-type": "multipart/form-data"}),
            422,
            "boundary",
        ),
    ]:
        assert refusal(reply)[0] == status
        assert cause in refusal(reply)[1]
    assert service.total() == 0
    assert not stored_files(service)


def test_a_backslash_before_u0000_is_not_a_nul(service):
    assert service.upload(photo(1), metadata=json.dumps({"a": "\\u0000"})).json()["metadata"] == {
        "a": "\\u0000"
    }


@pytest.mark.parametrize("bad", [("b", b"not an image"), ("n" * 601, photo(9))], ids=["bytes", "name"])
def test_a_batch_reports_each_file_in_order(service, bad):
    parts = [("a", photo(1)), bad, ("c", photo(2))]
    reply = service.call("POST", "/images/batch", files=[("file", part) for part in parts], data={"tag": "t"})
    good, refused, also_good = reply["results"]

    assert [item["name"] for item in reply["results"]] == [name for name, _ in parts]
    assert (good["status"], also_good["status"], also_good["image"]["tags"]) == (201, 201, ["t"])
    assert refused["status"] == refused["error"]["status"] in (413, 415)
    assert service.total() == 2
