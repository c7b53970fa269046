import os
import shutil
import subprocess
from contextlib import suppress

import httpx
import pytest

from tests.support.chores import verify
from tests.support.pictures import photo
from tests.support.servers import eventually, free_port, refusal, serving


@pytest.fixture
def seaweed(tmp_path, monkeypatch):
    """A SeaweedFS server with the bucket `photos`."""
    if not shutil.which("weed"):
        missing = "SeaweedFS's `weed` is not on the PATH, so S3 storage cannot be tested."
        pytest.fail(missing) if os.environ.get("LOOKALIKE_TEST_EVERYTHING") else pytest.skip(missing)
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    command = ["weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={tmp_path}"]
    command += [f"-{flag}={port}" for flag, port in ports.items()]
    command += [
        "-master.volumeSizeLimitMB=64",
        "-master.peers=none",
        "-master.telemetry=false",
        "-s3.port.iceberg=0",
    ]

    access = {"ACCESS_KEY_ID": "tester", "SECRET_ACCESS_KEY": "tester-secret", "REGION": "us-east-1"}
    for name, value in (access | {"ENDPOINT": endpoint, "ALLOW_HTTP": "true"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)

    def has_bucket():
        assert server.poll() is None, (tmp_path / "log").read_text()[-2000:]
        with suppress(httpx.TransportError):
            httpx.get(endpoint, trust_env=False)
            return httpx.post(
                f"http://127.0.0.1:{ports['filer.port']}/buckets/photos/", trust_env=False
            ).is_success

    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, cwd=tmp_path) as server,
    ):
        try:
            eventually(has_bucket, 60)
            yield server
        finally:
            server.kill()


def test_files_live_in_the_bucket(sqlite_settings, seaweed):
    with serving(sqlite_settings.model_copy(update={"files": "s3://photos/lookalike"})) as service:
        kept, gone = service.add_photos([1, 2])
        service.call("DELETE", f"/images/{gone}")
        assert service.get(f"/images/{kept}/file").content == photo(1)
        assert list(service.collection.files.storage.names()) == [
            service.call("GET", f"/images/{kept}")["sha256"]
        ]
        assert not (sqlite_settings.data / "files").exists()
        service.collection.files.storage.put("stray", b"stray")
        assert [finding.kind for finding in verify(service, repair=True)] == ["orphan"]
        assert service.collection.files.storage.read("stray") is None

        seaweed.kill()
        assert refusal(service.upload(photo(3)))[0] == 503
        assert service.total() == 1
