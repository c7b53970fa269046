import json
import resource
import signal
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
from PIL import Image

from app import limits
from app.settings import Settings
from tests.support.pictures import encode, photo
from tests.support.servers import ServerProcess, eventually, refusal, serving
from tests.support.sockets import begin_upload, in_flight

linux_only = pytest.mark.skipif(
    not hasattr(resource, "prlimit"), reason="Capping another process's memory needs Linux."
)


def png_that_declares(width, height):
    data = bytearray(encode(Image.new("1", (8, 8))))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


@linux_only
def test_input_past_each_limit_is_refused_under_a_cap_on_memory(sqlite_settings):
    with ServerProcess(sqlite_settings) as server:
        service, small = server.client, photo(1)
        image = service.add(small)
        cap = psutil.Process(server.process.pid).memory_info().data + 220 * 2**20
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))

        for path, limit in [
            ("/images", limits.FILE_BYTES),
            ("/images/batch", limits.BATCH_BYTES),
            ("/feedback", limits.JSON_BYTES),
        ]:
            with begin_upload(service, limit + 2**21, path) as connection:
                assert b" 413 " in connection.recv(100)
        deep = "[" * limits.METADATA_DEPTH + "]" * limits.METADATA_DEPTH
        for reply in [
            service.post("/images", content=(bytes(2**20) for _ in range(limits.FILE_BYTES // 2**20 + 2))),
            service.upload(png_that_declares(20_000, 20_000)),
            service.post("/images/batch", files=[("file", ("a", b"x"))] * (limits.BATCH_FILES + 1)),
            service.upload(small, "n" * (limits.NAME_LENGTH + 1)),
            service.upload(small, key="k" * (limits.KEY_LENGTH + 1)),
            service.upload(small, tag="t" * (limits.TAG_LENGTH + 1)),
            service.upload(small, tag=[str(n) for n in range(limits.TAGS + 1)]),
            service.upload(small, metadata=json.dumps({"a": "x" * limits.METADATA_BYTES})),
            service.upload(small, metadata=f'{{"a": {deep}}}'),
            service.upload(small, metadata=" " * (limits.FORM_TEXT_BYTES + 1)),
            service.upload(small, tag=[""] * (2 * limits.TAGS)),
            service.post("/feedback", content=b"[" + b"[]," * 5_000_000 + b"[]]"),
            service.patch("/images", json=[{"id": image}] * (limits.PATCHES + 1)),
            service.post("/feedback", json={"query_id": image, "relevant": [image] * (limits.MARKS + 1)}),
        ]:
            assert refusal(reply)[0] == 413, reply.text
        assert refusal(service.patch(f"/images/{image}", content="[" * 10**6))[0] == 422
        assert service.total() == 1


def test_labels_cannot_creep_past_their_limits(service):
    image = service.add(
        photo(1), tag=[str(n) for n in range(limits.TAGS)], metadata=json.dumps({"a": "x" * 60_000})
    )
    assert refusal(service.patch(f"/images/{image}", json={"add_tags": ["one more"]}))[0] == 413
    assert refusal(service.upload(photo(1), metadata=json.dumps({"b": "x" * 60_000})))[0] == 413


@linux_only
def test_several_huge_photos_at_once_stay_within_the_memory_budget(sqlite_settings):
    huge = encode(Image.new("L", (16_384, 12_288), 90), "JPEG", progressive=True)  # needs about 400 MB
    with ServerProcess(sqlite_settings, env={"LOOKALIKE_MEMORY_BUDGET_MB": "600"}) as server:
        idle = psutil.Process(server.process.pid).memory_info().rss
        with ThreadPoolExecutor(4) as pool:
            replies = list(pool.map(lambda n: server.client.upload(huge, str(n)), range(4)))
        with open(f"/proc/{server.process.pid}/status") as status:  # noqa: PTH123
            peak = next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))
        assert [reply.json()["width"] for reply in replies] == [16_384] * 4
        assert peak - idle < 600 * 2**20


def test_an_image_that_needs_more_than_the_whole_budget_is_refused(tmp_path):
    with serving(Settings(data=tmp_path, memory_budget_mb=64)) as service:
        status, detail = refusal(service.upload(png_that_declares(8000, 8000)))
    assert (status, "LOOKALIKE_MEMORY_BUDGET_MB" in detail) == (413, True)


def test_overload_gets_503_while_health_answers(tmp_path):
    with serving(Settings(data=tmp_path, max_requests=4)) as service:
        with ExitStack() as stalled:
            for _ in range(2):
                stalled.enter_context(begin_upload(service, 1000))
            eventually(lambda: in_flight(service) == 2)
            assert refusal(service.upload(photo(1)))[0] == 503
            assert service.total() == 0  # uploads leave room for queries

            stalled.enter_context(begin_upload(service, 1000, "/feedback"))
            eventually(lambda: in_flight(service) == 3)
            assert refusal(service.post("/feedback", json={}))[0] == 503
            assert service.total() == 0

            stalled.enter_context(begin_upload(service, 1000, "/query"))
            eventually(lambda: in_flight(service) == 4)
            refused = service.get("/images")
            assert (refusal(refused)[0], refused.headers["retry-after"]) == (503, "1")
            assert service.get("/health").is_success
        eventually(lambda: service.upload(photo(1)).is_success)


def test_sigterm_finishes_the_requests_in_flight(sqlite_settings):
    data = photo(1)
    with ServerProcess(sqlite_settings) as server, begin_upload(server.client, len(data)) as connection:
        eventually(lambda: in_flight(server.client) == 1)
        server.process.send_signal(signal.SIGTERM)
        process = psutil.Process(server.process.pid)
        eventually(lambda: all(each.status != "LISTEN" for each in process.net_connections()))
        connection.sendall(data)
        assert b" 201 " in connection.recv(100)
        assert server.process.wait(60) in (0, -signal.SIGTERM)


def test_a_killed_workers_requests_are_no_longer_counted(sqlite_settings):
    with (
        ServerProcess(sqlite_settings, "--workers", 2) as server,
        begin_upload(server.client, 9) as connection,
    ):
        server.client.headers["connection"] = "close"  # a kept connection might be to the worker that dies
        eventually(lambda: in_flight(server.client) == 1)
        for worker in psutil.Process(server.process.pid).children():
            if any(each.raddr == connection.getsockname() for each in worker.net_connections()):
                worker.kill()
                eventually(lambda: not worker.is_running())  # noqa: B023
        eventually(lambda: in_flight(server.client) == 0, seconds=30)
