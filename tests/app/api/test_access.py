import re
import stat
import time

import pytest

from app.api import access
from app.settings import Settings
from tests.support.pictures import photo
from tests.support.servers import Client, ServerProcess, refusal, serving

OWNER, READER = "the-full-key-of-the-test", "the-read-only-key-of-the-test"
FRIEND, STRANGER = "https://shop.example", "https://stranger.example"
READER_MAY_CHANGE = {
    "/query",
    "/matches",
    "/preview",
    "/feedback",
    "/sessions",
    "/sessions/{id}",
    "/sessions/{id}/undo",
    "/classifiers/{name}/classify",
}
READER_MAY_NOT_SEE = {"/images/{id}/file", "/images/{id}/preview", "/folders"}


def bearer(key):
    return {"authorization": f"Bearer {key}"}


@pytest.fixture
def keyless(tmp_path):
    with serving(Settings(data=tmp_path, origins=FRIEND)) as client:
        client.add(photo(1))
        yield client


@pytest.fixture
def keyed(tmp_path):
    with serving(Settings(data=tmp_path, api_key=OWNER, read_key=READER, origins=FRIEND)) as client:
        client.call("POST", "/images", content=photo(1), headers=bearer(OWNER))
        yield client


def test_without_a_key_only_loopback_names_are_served(keyless):
    for host in ("localhost:8000", "127.0.0.1", "[::1]:8000"):
        assert keyless.get("/images", headers={"host": host}).is_success
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example", "[", ""):
        assert refusal(keyless.get("/images", headers={"host": host}))[0] == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site", "origin": "http://localhost:3000"},
        {"origin": STRANGER},
        {"origin": "null"},
        {"referer": f"{STRANGER}/page"},
    ],
)
def test_another_sites_page_can_neither_read_nor_change(keyless, headers):
    assert refusal(keyless.post("/images", content=photo(2), headers=headers))[0] == 403
    reply = keyless.get("/images/1/thumbnail", headers=headers)
    assert refusal(reply)[0] == 403
    assert "access-control-allow-origin" not in reply.headers
    assert keyless.get("/", headers=headers).is_success  # a link to the page still opens it
    assert keyless.total() == 1


def test_without_a_key_a_proxy_cannot_pass_on_a_remote_caller(keyless):
    assert keyless.get("/images", headers={"x-forwarded-for": "127.0.0.1, ::1"}).is_success
    for headers in ({"x-forwarded-for": "127.0.0.1, 192.0.2.7"}, {"x-real-ip": "192.0.2.7"}):
        assert refusal(keyless.get("/images", headers=headers))[0] == 403


def test_the_own_page_and_a_listed_origin_are_served(keyless):
    for headers in ({"sec-fetch-site": "same-origin"}, {"origin": str(keyless.base_url).rstrip("/")}):
        assert keyless.post("/images", content=photo(1), headers=headers).is_success
    friend = keyless.get("/images", headers={"origin": FRIEND, "sec-fetch-site": "cross-site"})
    assert (friend.status_code, friend.headers["access-control-allow-origin"]) == (200, FRIEND)
    assert keyless.get(
        "/images/1/thumbnail", headers={"referer": f"{FRIEND}/", "sec-fetch-site": "cross-site"}
    ).is_success


def test_cors_is_off_until_origins_are_listed(sqlite_settings):
    with serving(sqlite_settings) as service:
        reply = service.options(
            "/images", headers={"origin": FRIEND, "access-control-request-method": "POST"}
        )
    assert not reply.is_success
    assert "access-control-allow-origin" not in reply.headers


def test_every_route_needs_a_key_and_the_read_only_one_changes_no_image(keyed):
    for pattern, operations in keyed.call("GET", "/openapi.json")["paths"].items():
        path = re.sub(r"{\w+}", "1", pattern)
        for method in operations:
            body = {} if method == "get" else {"json": {}}
            for headers in ({}, bearer("a-wrong-key-of-the-test")):
                status = keyed.request(method, path, headers=headers, **body).status_code
                assert status == (200 if path == "/health" else 401), (method, path)
            allowed = pattern in READER_MAY_CHANGE or (method == "get" and pattern not in READER_MAY_NOT_SEE)
            status = keyed.request(method, path, headers=bearer(READER), **body).status_code
            assert (status != 403) == allowed, (method, path)


def test_picture_addresses_are_signed_steady_and_expire(keyed, monkeypatch):
    as_owner, as_reader = (keyed.call("GET", "/images/1", headers=bearer(key)) for key in (OWNER, READER))
    thumbnail = as_reader["thumbnail_url"]
    assert thumbnail == as_owner["thumbnail_url"]
    assert keyed.get(thumbnail).is_success
    assert keyed.get(as_owner["file_url"]).content == photo(1)
    head = keyed.head(as_owner["file_url"])
    assert (head.status_code, head.headers["content-length"]) == (200, str(len(photo(1))))
    assert keyed.head(as_reader["file_url"]).status_code == 401
    assert OWNER not in as_owner["file_url"]
    for forged in (
        as_reader["file_url"],
        thumbnail.replace("thumbnail", "file"),
        thumbnail.replace("expires=", "expires=9"),
    ):
        assert refusal(keyed.get(forged))[0] == 401
    assert refusal(keyed.delete(thumbnail))[0] == 401

    later = time.time() + 2 * access.DAY
    monkeypatch.setattr(access.time, "time", lambda: later)
    assert refusal(keyed.get(thumbnail))[0] == 401


def test_stored_files_can_run_nothing(keyless):
    headers = keyless.get("/images/1/file").headers
    assert headers["x-content-type-options"] == "nosniff"
    assert headers["content-security-policy"].startswith("default-src 'none'")


def test_beyond_loopback_a_key_is_made_kept_and_printed_once(sqlite_settings):
    with ServerProcess(sqlite_settings, "--host", "0.0.0.0") as server:
        key = (sqlite_settings.data / "api-key").read_text()
        assert refusal(server.client.get("/images"))[0] == 401
        server.kill()
        server.start()
        with Client(server.client.base_url, headers=bearer(key) | {"host": "photos.example"}) as owner:
            owner.add(photo(1))
        assert server.output.count(key) == 1
    for path in [sqlite_settings.data, *sqlite_settings.data.rglob("*")]:
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path
