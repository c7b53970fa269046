import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from tests.support.pictures import encode, photo, scene
from tests.support.servers import refusal


def listed(service, **params):
    return [image["id"] for image in service.call("GET", "/images", params=params)["images"]]


@pytest.mark.parametrize("order", ["oldest", "newest"])
def test_cursors_walk_every_image_once(service, order):
    added, seen, params = service.add_photos(range(7)), [], {"limit": 3, "order": order}
    while True:
        page = service.call("GET", "/images", params=params)
        seen += [image["id"] for image in page["images"]]
        assert page["total"] == 7
        if page["next_cursor"] is None:
            break
        params["cursor"] = page["next_cursor"]
    assert seen == sorted(added, reverse=order == "newest")
    assert listed(service, order=order, offset=5) == seen[5:]


def test_listing_takes_filters_keys_and_ids(service):
    cheap = service.add(photo(1), key="a", tag=["shoe", "sale"], metadata='{"price": 9}')
    dear = service.add(photo(2), key="b", tag="shoe", metadata='{"price": 90}')
    plain = service.add(photo(3))
    assert listed(service, tag="shoe") == [cheap, dear]
    assert listed(service, tag=["shoe", "sale"]) == listed(service, where="price<50") == [cheap]
    assert listed(service, where="price!=9") == [dear, plain]
    assert (listed(service, key="b"), listed(service, key="c")) == ([dear], [])
    assert listed(service, id=[plain, cheap, 999]) == [cheap, plain]
    assert service.call("GET", "/tags") == {"tags": {"shoe": 2, "sale": 1}}


def test_a_patch_merges_and_null_removes(service):
    image = service.add(photo(1), key="k", tag=["a", "b"], metadata='{"x": 1, "deep": {"y": 2, "z": 3}}')

    def patched(**patch):
        reply = service.call("PATCH", f"/images/{image}", json=patch)
        assert reply == service.call("GET", f"/images/{image}")
        return reply["name"], reply["key"], reply["tags"], reply["metadata"]

    assert patched(metadata={"x": None, "deep": {"y": None}}) == (
        "photo.jpg",
        "k",
        ["a", "b"],
        {"deep": {"z": 3}},
    )
    assert patched(name="n", add_tags=["c"], remove_tags=["a"]) == ("n", "k", ["b", "c"], {"deep": {"z": 3}})
    assert patched(key=None, tags=None, metadata=None) == ("n", None, [], {})
    assert refusal(service.patch(f"/images/{image}", json={"name": None}))[0] == 422
    assert refusal(service.patch(f"/images/{image}", json={"width": 3}))[0] == 422


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_may_be_saved_as_windows_saves_it(service, encoding):
    image, text = service.add(photo(1)), '{"name": "café"}\r\n'
    assert service.call("PATCH", f"/images/{image}", content=text.encode(encoding))["name"] == "café"
    assert "UTF-8" in refusal(service.patch(f"/images/{image}", content=text.encode("cp1252")))[1]


def test_concurrent_patches_all_count(service):
    image, tags = service.add(photo(1)), [str(n) for n in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda tag: service.call("PATCH", f"/images/{image}", json={"add_tags": [tag]}), tags))
    assert sorted(service.call("GET", f"/images/{image}")["tags"]) == sorted(tags)


def test_a_bulk_patch_is_all_or_nothing(service):
    first, second = service.add(photo(1), key="a"), service.add(photo(2), key="b")
    priced = {"key": "a", "metadata": {"price": 5}}
    for spoiler, status in [
        ({"key": "unknown"}, 404),
        ({"id": second, "key": "a"}, 409),
        ({"name": "x"}, 422),
    ]:
        assert refusal(service.patch("/images", json=[priced, spoiler]))[0] == status
        assert listed(service, where="price=5") == []

    reply = service.call(
        "PATCH", "/images", json=[priced, {"id": second, "key": "c"}, {"id": first, "name": "n"}]
    )
    assert [(image["id"], image["key"]) for image in reply["images"]] == [
        (first, "a"),
        (second, "c"),
        (first, "a"),
    ]
    assert listed(service, where="price=5") == [first]


def test_a_deleted_image_is_gone_everywhere_and_its_id_is_never_reused(service):
    kept, gone = service.add_photos([1, 2], tag="t")
    assert service.delete(f"/images/{gone}").status_code == 204
    for route in ("", "/file", "/thumbnail", "/features", "/overlay/structure"):
        assert refusal(service.get(f"/images/{gone}{route}"))[0] == 404
    assert (
        refusal(service.delete(f"/images/{gone}"))[0] == refusal(service.get(f"/query?id={gone}"))[0] == 404
    )
    assert (service.nearest(id=kept), listed(service, tag="t")) == ([], [kept])
    assert service.add(photo(3)) > gone


@pytest.mark.parametrize("image_id", ["9" * 30, "0", "-1", "x", str(2**53 - 1)])
def test_impossible_ids_are_refused(service, image_id):
    for address in (
        f"/images/{image_id}",
        f"/query?id={image_id}",
        f"/classifiers/buildings/images/{image_id}",
    ):
        assert refusal(service.get(address))[0] in (404, 422)


def test_features_match_their_description_and_overlays_are_pictures(service):
    image = service.add(photo(1))
    described = service.call("GET", "/features")["features"]
    features = service.call("GET", f"/images/{image}/features")["features"]

    assert list(features) == [feature["name"] for feature in described]
    assert np.isclose(sum(feature["default_weight"] for feature in described), 1)
    for feature in described:
        assert len(features[feature["name"]]["vector"]) == len(feature["components"])
        overlay = service.get(f"/images/{image}/overlay/{feature['name']}")
        if feature["has_overlay"]:
            assert Image.open(io.BytesIO(overlay.content)).format == "PNG"
        else:
            assert refusal(overlay)[0] == 404


def test_one_patch_swaps_two_keys_and_another_names_every_unknown_key(service):
    a, b = service.add(photo(1), key="a"), service.add(photo(2), key="b")
    swapped = service.call("PATCH", "/images", json=[{"id": a, "key": "b"}, {"id": b, "key": "a"}])["images"]
    assert [image["key"] for image in swapped] == ["b", "a"]
    status, detail = refusal(service.patch("/images", json=[{"key": key} for key in ("x", "a", "y")]))
    assert (status, "'x'" in detail, "'y'" in detail, "'a'" in detail) == (404, True, True, False)


def test_many_images_are_removed_in_one_step_or_not_at_all(service):
    a, _, kept = service.add(photo(1)), service.add(photo(2), key="b"), service.add(photo(3))
    assert refusal(service.post("/images/delete", json={"ids": [a, 99]}))[0] == 404
    assert service.total() == 3
    assert service.call("POST", "/images/delete", json={"ids": [a, a], "keys": ["b"]}) == {"removed": 2}
    assert [image["id"] for image in service.call("GET", "/images")["images"]] == [kept]


def test_a_preview_is_an_upright_jpeg_of_at_most_2048_pixels(service):
    turned = Image.Exif()
    turned[0x0112] = 6
    image = service.upload(encode(scene(1, size=(3000, 1500)), "TIFF", exif=turned)).json()
    with Image.open(io.BytesIO(service.get(image["preview_url"]).content)) as preview:
        assert (preview.format, preview.size, dict(preview.getexif())) == ("JPEG", (1024, 2048), {})
