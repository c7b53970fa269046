import time
from contextlib import ExitStack

import pytest

from app import limits
from app.settings import Settings
from tests.support.pictures import photo
from tests.support.servers import Client, eventually, refusal, serving
from tests.support.sockets import (
    begin_download,
    begin_upload,
    connect,
    in_flight,
    read_problem,
    read_until_closed,
)

HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n"
CHUNKED = b"POST /feedback HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
LARGE_PHOTO = photo(1) + bytes(24 * 2**20)  # more than the kernel will buffer


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with serving(Settings(data=tmp_path_factory.mktemp("connections"), max_requests=8)) as client:
        client.add(LARGE_PHOTO)
        client.headers["connection"] = "close"  # so that no test is disturbed by the limits that it lowers
        yield client


@pytest.mark.parametrize(
    "request_bytes",
    [
        b"\x16\x03\x01 a TLS greeting",
        "GET /é HTTP/1.1\r\nHost: localhost\r\n\r\n".encode(),
        b"GET /images?tag=" + b"x" * 2**16 + b" HTTP/1.1\r\nHost: localhost\r\n\r\n",
        HEALTH + b"a: b\r\n" * (limits.HEADERS + 1),
        (HEALTH + b"\r\n") * (limits.PIPELINED_REQUESTS + 1),
    ],
    ids=["not HTTP", "not encoded", "long address", "many headers", "many requests"],
)
def test_what_is_not_valid_http_gets_problem_json(service, request_bytes):
    with connect(service) as connection:
        connection.sendall(request_bytes)
        assert read_problem(connection)["type"] == "urn:lookalike:malformed-request"


@pytest.mark.parametrize(
    "start",
    [b"GET /", HEALTH + b"cookie: ", CHUNKED + b"0\r\ntrailer: "],
    ids=["address", "header", "trailer"],
)
def test_endless_headers_are_cut_off(service, start):
    with connect(service) as connection, pytest.raises(ConnectionError):
        connection.sendall(start + b"x" * 32 * 2**20)


def test_a_long_address_and_requests_sent_ahead_are_served(service):
    assert service.get("/images", params={"id": [10**15] * 1000}).json()["total"] == 0
    with connect(service) as connection:
        connection.sendall((HEALTH + b"\r\n") * 9 + HEALTH + b"Connection: close\r\n\r\n")
        assert read_until_closed(connection).count(b" 200 OK") == 10


def test_one_connection_serves_any_number_of_requests_in_turn(service):
    with Client(service.base_url) as client:
        assert all(client.get("/access").is_success for _ in range(2 * limits.PIPELINED_REQUESTS))


@pytest.mark.parametrize("start", [b"", HEALTH, HEALTH + b"\r\n"], ids=["silent", "unfinished", "answered"])
def test_a_client_that_never_finishes_its_headers_is_dropped(service, monkeypatch, start):
    monkeypatch.setattr(limits, "IDLE_SECONDS", 0.2)
    with connect(service) as connection:
        connection.sendall(start)
        if start:
            with pytest.raises(ConnectionError):
                for _ in range(3000):
                    connection.sendall(b"x" if start == HEALTH else b"\r\n")
                    time.sleep(0.01)
        else:
            assert read_until_closed(connection) == b""


def test_a_request_that_takes_long_is_not_dropped(service, monkeypatch):
    monkeypatch.setattr(limits, "IDLE_SECONDS", 0.3)
    with begin_upload(service, len(photo(2)), "/query") as connection:
        time.sleep(0.9)
        connection.sendall(photo(2))
        assert connection.recv(12) == b"HTTP/1.1 200"


def test_the_longest_idle_connection_makes_room_for_a_new_one(service, monkeypatch):
    monkeypatch.setattr(limits, "IDLE_CONNECTIONS", 3)
    with begin_upload(service, len(photo(2)), "/query") as busy, ExitStack() as stack:
        eventually(lambda: in_flight(service) == 1)
        idle = [stack.enter_context(connect(service)) for _ in range(3)]
        assert service.get("/health").is_success
        assert read_until_closed(idle[0]) == b""
        busy.sendall(photo(2))
        assert busy.recv(12) == b"HTTP/1.1 200"


@pytest.mark.parametrize("drip", [b"", b" "], ids=["silent", "dripping"])
def test_a_body_that_stalls_loses_its_place(service, monkeypatch, drip):
    monkeypatch.setattr(limits, "SILENT_SECONDS", 0.2)
    with begin_upload(service, 10**6) as connection:
        for _ in range(50):
            connection.sendall(drip)
            time.sleep(0.01)
        monkeypatch.undo()  # a deadline that each byte renewed would now be a minute away
        connection.sendall(drip)
        connection.settimeout(20)
        assert read_problem(connection)["status"] == 408


def test_a_large_original_arrives_whole_and_answers_head(service):
    assert service.get("/images/1/file").content == LARGE_PHOTO
    head = service.head("/images/1/file")
    assert (head.headers["content-length"], head.content) == (str(len(LARGE_PHOTO)), b"")


def test_paused_downloads_are_capped_and_leave_room_for_searches(service):
    with ExitStack() as paused:
        for _ in range(4):
            paused.enter_context(begin_download(service, "/images/1/file"))
        assert refusal(service.get("/images/1/file"))[0] == 503
        assert service.get("/images/1/thumbnail").is_success
        assert service.post("/query", content=photo(2)).is_success
    eventually(lambda: in_flight(service) == 0)


def test_a_paused_download_is_dropped(service, monkeypatch):
    monkeypatch.setattr(limits, "IDLE_SECONDS", 0.3)
    with begin_download(service, "/images/1/file") as connection:
        eventually(lambda: in_flight(service) == 0)
        assert len(read_until_closed(connection)) < len(LARGE_PHOTO)
