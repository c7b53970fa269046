"""What every route does with its query string, its method and its body."""

import json
import re

import pytest

from app import limits
from app.settings import Settings
from tests.support.pictures import photo
from tests.support.servers import refusal, serving

OWNER, READER = "the-full-key-of-the-test", "the-read-only-key-of-the-test"
AS_READER = {"authorization": f"Bearer {READER}"}
SIM_CARD = 89014103211118510720


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    settings = Settings(data=tmp_path_factory.mktemp("requests"), api_key=OWNER, read_key=READER)
    with serving(settings) as client:
        client.headers["authorization"] = f"Bearer {OWNER}"
        client.add_photos([1, 2])
        yield client


@pytest.fixture(scope="module")
def operations(service):
    """Every route's method, an address of it, and its description."""
    return [
        (method.upper(), re.sub(r"{\w+}", "1", pattern), operation)
        for pattern, by_method in service.call("GET", "/openapi.json")["paths"].items()
        for method, operation in by_method.items()
    ]


def test_every_route_refuses_an_unknown_parameter(service, operations):
    for method, path, _ in operations:
        status, detail = refusal(service.request(method, path, params={"colour": "red"}))
        assert (status, "'colour' is not known" in detail) == (422, True), (method, path)


def test_only_a_list_may_be_repeated(service):
    for repeated in ("k=1&k=2", "k=1&k=1", "weights=gabor&weights=palette", "collapse=true&collapse=false"):
        status, detail = refusal(service.get(f"/query?id=1&{repeated}"))
        assert (status, "more than once" in detail) == (422, True), repeated
    assert service.get("/query?id=1&tag=a&tag=b&features=gabor&features=palette").is_success
    assert service.call("GET", "/images?id=1&id=2")["total"] == 2


def test_allow_lists_every_method_of_a_path(service, operations):
    for _, path, _ in operations:
        methods = {method for method, other, _ in operations if other == path}
        reply = service.request("TRACE", path)
        assert refusal(reply)[0] == 405
        assert set(reply.headers["allow"].split(", ")) == methods | ({"HEAD"} if "GET" in methods else set())
    assert service.post("/web/main.js").headers["allow"] == "GET, HEAD"


def test_every_route_that_takes_json_stops_at_the_json_limit(service, operations):
    def padded(size):
        """Sent in pieces, so that no header gives its length away."""
        yield b'\xef\xbb\xbf {"id": 1'
        yield b" " * size + b"}"

    takers = [
        (method, path)
        for method, path, operation in operations
        if "application/json" in operation.get("requestBody", {}).get("content", {})
    ]
    assert {("POST", "/sessions"), ("POST", "/feedback"), ("PATCH", "/images")} <= set(takers)
    for method, route in takers:
        path = f"{route}?name=boats" if route.startswith("/tags") else route
        assert refusal(service.request(method, path, content=padded(limits.JSON_BYTES)))[0] == 413, path
        as_reader = service.request(method, path, content=padded(limits.READER_JSON_BYTES), headers=AS_READER)
        assert refusal(as_reader)[0] in (403, 413), path
    assert service.post("/sessions", content=padded(limits.READER_JSON_BYTES)).is_success
    in_a_form = {"file": b"".join(padded(limits.READER_JSON_BYTES))}
    assert refusal(service.post("/sessions", files=in_a_form, headers=AS_READER))[0] == 413
    assert service.post("/sessions", content=photo(1) + bytes(2**21), headers=AS_READER).is_success


def test_the_read_only_key_has_room_for_the_most_marks(service):
    grades = {str(10**12 + n): -3 for n in range(limits.MARKS)}
    body = json.dumps({"query_id": 1, "grades": grades}, indent=4)
    assert refusal(service.post("/feedback", content=body, headers=AS_READER))[0] == 404


def test_a_body_full_of_faults_is_refused_without_listing_them(service):
    status, detail = refusal(service.patch("/images/1", json={str(n): 0 for n in range(150_000)}))
    assert (status, "150,000 faults" in detail) == (422, True)


def test_an_integer_that_would_be_rounded_is_refused_wherever_metadata_comes(service):
    metadata = {"sim": SIM_CARD}
    for reply in [
        service.patch("/images/1", json={"metadata": metadata}),
        service.patch("/images", json=[{"id": 1, "metadata": metadata}]),
        service.upload(photo(3), metadata=json.dumps(metadata)),
        service.post("/images", content=photo(3), params={"metadata": json.dumps(metadata)}),
    ]:
        status, detail = refusal(reply)
        assert (status, str(SIM_CARD) in detail, "quotes" in detail) == (422, True, True)
    kept = {"sim": str(SIM_CARD), "largest": 2**64 - 1, "smallest": -(2**63)}
    service.call("PATCH", "/images/1", json={"metadata": kept})
    assert service.call("GET", "/images/1")["metadata"] == kept


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        (b"--b\r\nnot a header\r\n\r\n", "not valid multipart"),
        (b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\nhalf', "in the middle"),
        (
            b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\ntext\r\n--b--\r\n',
            "a file with a name",
        ),
        (b"--b\r\nContent-Type: text/plain\r\n\r\ntext\r\n--b--\r\n", "is not known"),
    ],
)
def test_a_broken_form_is_refused_with_its_cause(service, form, cause):
    reply = service.post("/images", content=form, headers={"content-type": "multipart/form-data; boundary=b"})
    status, detail = refusal(reply)
    assert (status, cause in detail) == (422, True), detail
