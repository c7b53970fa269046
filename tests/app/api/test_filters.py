"""Filters on metadata and on the facts of the file, and the lists and counts that they narrow."""

import hashlib
import json

import pytest
from PIL import ExifTags, Image

from app import limits
from app.settings import Settings
from tests.support.pictures import encode, photo, scene
from tests.support.servers import Client, refusal, serving

OWNER, READER = "the-full-key-0123456789", "the-read-only-key-0123456789"
PRIVATE = ["taken_at", "camera", "lens", "creator", "caption", "keywords", "path", "missing"]


def taken(seed, moment, camera="Cam X", caption="", keywords="", size=(192, 128)):
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = camera
    exif[ExifTags.Base.ImageDescription] = caption
    exif[ExifTags.Base.XPKeywords] = keywords.encode("utf-16-le")
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = moment
    return encode(scene(seed, size=size), "JPEG", exif=exif)


def listed(client, **params):
    return [image["id"] for image in client.call("GET", "/images", params=params)["images"]]


def facets(client, *fields, **params):
    counted = client.call("GET", "/facets", params={"field": fields, **params})["facets"]
    return [[(facet["value"], facet["count"]) for facet in counted[field]] for field in fields]


def add_library(client):
    """The images 1 to 5."""
    harbour = taken(1, "2019:07:31 18:00:00", caption="The old harbour", keywords="Boat;sea")
    client.add(harbour, name="Cafe\u0301.jpg", tag="holiday", metadata='{"price": "9.99"}')
    client.add(photo(2), "lifeboats.jpg", metadata='{"price": "100.00"}')
    client.add(taken(3, "2021:01:02 09:00:00", "Cam Y", size=(300, 128)), tag=["Houseboat", "holiday"])
    client.add(taken(4, "2019:07:31 18:00:00"), metadata='{"price": 45}')
    client.add(encode(scene(5)), "drawing.png", metadata='{"price": 45.0, "file.size": "XL", "tags": "own"}')
    client.call("PATCH", "/images/4", json={"name": "2019/July/beach.jpg"})


@pytest.fixture(scope="module")
def owner(tmp_path_factory):
    with serving(Settings(data=tmp_path_factory.mktemp("data"), api_key=OWNER, read_key=READER)) as client:
        client.headers["authorization"] = f"Bearer {OWNER}"
        add_library(client)
        yield client


@pytest.fixture(scope="module")
def reader(owner):
    with Client(owner.base_url, headers={"authorization": f"Bearer {READER}"}) as client:
        yield client


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("file.taken_at>=2019-07", [1, 3, 4]),
        ("file.taken_at<=2019-07", [1, 4]),
        ("file.taken_at=2021", [3]),
        ("file.taken_at!=2019", [2, 3, 5]),
        ("file.camera=Cam Y", [3]),
        ("file.keywords=sea", [1]),
        ("file.caption=The old harbour", [1]),
        ("file.folder=2019/July", [4]),
        ("file.name=lifeboats.jpg", [2]),
        ("file.type=image/png", [5]),
        ("file.width>192", [3]),
        ("file.height!=128", []),
        (f"file.bytes={len(photo(2))}", [2]),
        ("file.missing=false", [1, 2, 3, 4, 5]),
        ("price<50", [1, 4, 5]),
        ("price=100", []),
        ("unheard-of=1", []),
        ("unheard-of!=1", [1, 2, 3, 4, 5]),
        ("file.size=XL", [5]),
        ("tags=own|Houseboat", [3, 5]),
        ("metadata.tags=own|Houseboat", [5]),
    ],
)
def test_where(owner, condition, expected):
    assert listed(owner, where=condition) == expected


def test_contains_reads_names_captions_keywords_and_tags(owner):
    assert listed(owner, contains="BOAT") == [1, 2, 3]
    assert listed(owner, contains="old Harb") == listed(owner, contains="caf\u00e9") == [1]
    assert owner.nearest(id=1, contains="boat", tag="holiday") == [3]
    assert listed(owner, contains="Cam X") == []


def test_images_are_found_by_their_bytes(owner):
    sha256 = hashlib.sha256(photo(2)).hexdigest()
    assert listed(owner, sha256=sha256) == listed(owner, sha256=sha256.upper(), id=[1, 2, 99]) == [2]
    assert listed(owner, sha256=sha256, tag="holiday") == listed(owner, sha256="0" * 64) == []


def test_facets_count_among_the_filtered_images(owner):
    assert facets(owner, "price", "tags", "file.camera", "file.missing", "metadata.tags", "none") == [
        [(45, 2), ("100.00", 1), ("9.99", 1)],
        [("holiday", 2), ("Houseboat", 1)],
        [("Cam X", 2), ("Cam Y", 1)],
        [(False, 5)],
        [("own", 1)],
        [],
    ]
    assert facets(owner, "file.camera", tag="holiday", limit=1) == [[("Cam X", 1)]]


def test_mistakes_name_their_cause(owner):
    many = "|".join("a" * (limits.CHOICES // 2))
    for path, status, cause in [
        ("/images?where=file.date>2019", 422, "file.taken_at"),
        ("/images?where=file.taken_at>July", 422, "such as 2019"),
        ("/images?order=taken&cursor=3", 422, "another `order`"),
        ("/images?cursor=0-3", 422, "another `order`"),
        ("/images?sha256=abc", 422, "sha256"),
        ("/facets", 422, "field"),
        ("/query?id=1&group_by=file.model", 422, "file.camera"),
        (f"/images?where=a>{many}&where=b>{many}|b", 413, f"at most {limits.CHOICES} choices"),
    ]:
        found, detail = refusal(owner.get(path))
        assert (found, cause in detail) == (status, True), detail
    assert listed(owner, where=[f"a>{many}", f"b>{many}"]) == []


@pytest.mark.parametrize("fact", PRIVATE)
def test_the_read_only_key_cannot_use_private_facts(owner, reader, fact):
    for path in (
        f"/images?where=file.{fact}!=2019",
        f"/images?id=99&where= file.{fact} >2019",
        f"/query?id=1&where=file.{fact}=2019",
        f"/query?id=1&group_by=file.{fact}",
        f"/classifiers/buildings/images?label=building&group_by=file.{fact}",
        f"/duplicates?where=file.{fact}=2019",
        f"/matches?id=1&where=file.{fact}=2019",
        f"/matches?id=1&group_by=file.{fact}",
        f"/facets?field=tags&field=file.{fact}",
        f"/facets?field=tags&where=file.{fact}=2019",
    ):
        assert (owner.get(path).status_code, reader.get(path).status_code) == (200, 403), path


def test_the_read_only_key_uses_all_that_it_sees(reader):
    seen = [
        "file.bytes>0",
        "file.type=image/jpeg",
        "file.folder!=x",
        "file.name>a",
        "file.width>0",
        "price>0",
    ]
    assert listed(reader, where=seen) == [2]
    assert listed(reader, contains="boat") == [2, 3]
    assert listed(reader, contains="harbour") == []
    assert facets(reader, "file.type") == [[("image/jpeg", 4), ("image/png", 1)]]
    assert refusal(reader.get("/images?order=taken"))[0] == 403


@pytest.mark.parametrize("opening", [{"where": "file.camera=Cam X"}, {"group_by": "file.camera"}])
def test_the_owners_session_lends_the_read_only_key_nothing(owner, reader, opening):
    session = owner.feedback(opening, query_id=2, relevant=[1])["session_id"]
    replies = [
        reader.get(f"/query?session={session}"),
        reader.get(f"/query?session={session}&id=3"),
        reader.post("/feedback", json={"session_id": session, "relevant": [4]}),
        reader.post(f"/sessions/{session}/undo"),
    ]
    assert [reply.status_code for reply in replies] == [403] * 4
    assert owner.call("GET", f"/sessions/{session}")["marks"] == {"1": 1}


def test_a_sessions_phrase_reads_only_what_the_caller_may(owner, reader):
    session = owner.call("POST", "/sessions?id=2&contains=harbour")["session_id"]
    assert (owner.nearest(session=session), reader.nearest(session=session)) == ([1], [])


@pytest.fixture
def service(sqlite_settings):
    with serving(sqlite_settings) as client:
        yield client


def test_paging_by_date_shows_each_image_once_while_images_go(service):
    add_library(service)
    assert listed(service, order="taken") == [3, 4, 1, 5, 2]
    assert listed(service, order="taken", offset=1, limit=1, where="price>0") == [1]
    shown, cursor = [], {}
    while cursor.get("cursor", True):
        page = service.call("GET", "/images", params={"order": "taken", "limit": 2, **cursor})
        shown += [image["id"] for image in page["images"]]
        cursor = {"cursor": page["next_cursor"]}
        service.call("DELETE", f"/images/{shown[-1]}")
    assert shown == [3, 4, 1, 5, 2]


def test_filters_follow_every_write(service):
    image = service.add(photo(0), tag="new", metadata=json.dumps({"price": 5}))
    assert listed(service, where="price<9", tag="new") == [image]
    service.call("PATCH", f"/images/{image}", json={"name": "boat.jpg", "tags": [], "metadata": {"price": 9}})
    assert listed(service, where="price<9") == listed(service, tag="new") == []
    assert listed(service, where="price=9", contains="boat") == [image]
    service.call("DELETE", f"/images/{image}")
    assert facets(service, "price") == [[]]
