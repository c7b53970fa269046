import numpy as np
from PIL import ImageOps

from tests.features.decode.sample_files import psd, raw
from tests.support.copies import form, jpeg, real_photo, scaled
from tests.support.pictures import encode, photo, scene
from tests.support.servers import refusal, serving


def groups(service, **params):
    return service.call("GET", "/duplicates", params=params)["groups"]


def grouped(service, **params):
    return [group["ids"] for group in groups(service, **params)]


def test_groups_follow_every_write(service):
    picture = real_photo()
    files = [jpeg(scaled(picture, 0.5)), jpeg(ImageOps.mirror(picture), 50), jpeg(picture, 92)]
    other, *_ = service.add_photos(range(3))
    small = service.add(files[0])
    assert grouped(service) == []
    mirrored = service.add(files[1], key="sku")
    assert groups(service)[0]["keep"] == mirrored
    best = service.add(files[2])
    ids = [small, mirrored, best]
    spare_bytes = len(files[0]) + len(files[1])
    assert groups(service) == [
        {"size": 3, "ids": ids, "keep": best, "identical": False, "spare_bytes": spare_bytes}
    ]
    assert len(set(service.nearest(id=other, collapse=True)) & set(ids)) == 1

    service.call("DELETE", f"/images/{best}")
    assert grouped(service) == [[small, mirrored]]
    service.add(photo(0), key="sku")
    assert groups(service) == [
        {"size": 2, "ids": [other, mirrored], "keep": other, "identical": True, "spare_bytes": 0}
    ]
    assert {small, other} <= set(service.nearest(id=other + 1, collapse=True))


def test_groups_are_filtered_counted_and_paged(sqlite_settings):
    with serving(sqlite_settings) as service:
        ids = [
            [service.add(photo(seed), name, tag=tag) for name, tag in zip("abc", tags, strict=True)]
            for seed, tags in enumerate(["xxy", "xyy", "xxx"])
        ]
        first = service.call("GET", "/duplicates?limit=2")
        assert ([group["ids"] for group in first["groups"]], first["total"]) == (ids[:2], 3)
        second = service.call("GET", f"/duplicates?cursor={first['next_cursor']}")
        assert (second["groups"][0]["ids"], second["total"], second["next_cursor"]) == (ids[2], 3, None)
        assert grouped(service, tag="x") == [ids[0][:2], ids[2]]
        assert service.call("GET", "/duplicates?tag=z") == {"groups": [], "total": 0, "next_cursor": None}


def test_a_page_that_is_too_small_to_read_is_no_spare(sqlite_settings):
    with serving(sqlite_settings) as service:
        service.add(jpeg(scaled(form("138.50"), 0.15)))
        service.add(jpeg(form("133.50")))
        assert grouped(service) == []


def test_a_small_copy_does_not_join_two_photos_that_it_fits(sqlite_settings):
    photo = scaled(real_photo(), 2)
    speckled = photo.copy()
    speckled.paste("white", (900, 700, 902, 702))
    with serving(sqlite_settings) as service:
        small = service.add(jpeg(scaled(photo, 0.12)))
        assert grouped(service) == []
        first = service.add(jpeg(photo))
        assert grouped(service) == [[small, first]]
        service.add(jpeg(speckled))
        assert grouped(service) == [[small, first]]


def test_files_that_hold_more_than_is_seen_are_no_spares(sqlite_settings):
    cover = scene(1, size=(600, 400))
    with serving(sqlite_settings) as service:
        stills = [service.add(encode(cover, format)) for format in ("PNG", "TIFF")]
        for format in ("PNG", "TIFF"):
            for seed in (2, 3):
                service.add(encode(cover, format, save_all=True, append_images=[scene(seed)]))
        service.add(raw(cover, preview=cover))
        service.add(psd(np.asarray(cover)))
        assert grouped(service) == [stills]


def test_a_merge_hands_over_labels_and_places(service):
    keep = service.add(photo(0), "keep", tag="a", metadata='{"rating": 5}')
    spare = service.add(jpeg(scene(0), 50), key="sku", tag="b", metadata='{"rating": 1, "by": "Ann"}')
    query, other = service.add_photos([1, 2])
    session = service.feedback(query_id=query, relevant=[spare])["session_id"]
    service.call("PUT", "/classifiers/kinds", json={"examples": {"this": [spare], "that": [other]}})

    kept = service.call("POST", "/images/merge", json={"keep": keep, "remove": [spare, spare]})
    assert (kept["key"], kept["tags"], kept["metadata"]) == ("sku", ["a", "b"], {"rating": 5, "by": "Ann"})
    assert service.get(f"/images/{spare}").status_code == 404
    assert service.call("GET", f"/sessions/{session}")["marks"] == {str(keep): 1}
    assert service.call("GET", "/classifiers/kinds")["examples"]["this"] == [keep]
    assert grouped(service) == []


def test_a_merge_that_would_lose_something_changes_nothing(sqlite_settings):
    with serving(sqlite_settings) as service:
        one, two, plain = (
            service.add(photo(n), **form) for n, form in enumerate([{"key": "1"}, {"key": "2"}, {}])
        )

        def merge(keep, *remove):
            return refusal(service.post("/images/merge", json={"keep": keep, "remove": remove}))

        assert merge(plain, one, two)[0] == 409
        assert merge(plain, one, 99)[0] == 404
        assert merge(plain, plain)[0] == merge(plain)[0] == 422
        service.collection.files.storage.remove(service.call("GET", f"/images/{plain}")["sha256"])
        status, detail = merge(plain, one)
        assert (status, "absent or has changed" in detail) == (409, True)
        assert service.total() == 3
