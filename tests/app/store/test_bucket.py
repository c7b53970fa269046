import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest
from obstore.store import S3Store

from app.errors import Problem, Unavailable
from app.store.bucket import BucketFiles
from tests.support.chores import backup, restore, verify
from tests.support.pictures import photo
from tests.support.proxy import Proxy
from tests.support.servers import eventually, free_port, opened, refusal, serving

ACCESS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "tester-secret", "AWS_REGION": "us-east-1"}


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    """The port of a SeaweedFS server with the bucket `photos`."""
    tmp_path = tmp_path_factory.mktemp("seaweed")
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

    def has_bucket():
        assert server.poll() is None, (tmp_path / "log").read_text()[-2000:]
        with suppress(httpx.TransportError):
            httpx.get(endpoint, trust_env=False)
            return httpx.post(
                f"http://127.0.0.1:{ports['filer.port']}/buckets/photos/", trust_env=False
            ).is_success

    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, cwd=tmp_path, env=os.environ | ACCESS) as server,
    ):
        try:
            eventually(has_bucket, 60)
            yield ports["s3.port"]
        finally:
            server.kill()


@pytest.fixture
def link(seaweed, monkeypatch):
    """The way to the bucket, which a test may slow down or cut."""
    with Proxy(seaweed) as proxy:
        environment = ACCESS | {"AWS_ENDPOINT": f"http://127.0.0.1:{proxy.port}", "AWS_ALLOW_HTTP": "true"}
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        yield proxy


def in_bucket(settings, **changes):
    return settings.model_copy(update={"files": f"s3://photos/{settings.data.parent.name}"} | changes)


def test_files_live_in_the_bucket(sqlite_settings, link, tmp_path):
    with serving(in_bucket(sqlite_settings)) as service:
        kept, gone, late = service.add_photos([1, 2, 3])
        service.call("DELETE", f"/images/{gone}")
        assert service.get(f"/images/{kept}/file").content == photo(1)
        assert len(list(service.collection.files.storage.names())) == 2
        assert not (sqlite_settings.data / "files").exists()
        service.collection.files.storage.put("stray", b"stray")
        assert [finding.kind for finding in verify(service, repair=True)] == ["orphan"]
        assert service.collection.files.storage.read("stray") is None
        backup(service, tmp_path / "backup.zip")

        link.close()
        status, detail = refusal(service.upload(photo(4)))
        assert (status, "refused" in detail) == (503, True), detail
        assert service.delete(f"/images/{late}").is_success
        assert service.total() == 1

    with Proxy(link.target, link.port), opened(in_bucket(sqlite_settings, data=tmp_path / "new")) as command:
        assert restore(command, tmp_path / "backup.zip") == (2, [])
        assert [finding.kind for finding in verify(command)] == ["unknown files"]


def test_replicas_share_a_bucket_and_one_without_it_stores_nothing(postgres_settings, link, tmp_path):
    with (
        serving(in_bucket(postgres_settings)) as one,
        serving(in_bucket(postgres_settings, data=tmp_path / "other")) as other,
    ):
        first, second = one.add(photo(1)), other.add(photo(2))
        assert (other.get(f"/images/{first}/file").content, one.get(f"/images/{second}/file").content) == (
            photo(1),
            photo(2),
        )
    with serving(postgres_settings) as forgetful:
        assert "LOOKALIKE_FILES" in refusal(forgetful.upload(photo(3)))[1]


def test_a_slow_upload_holds_up_no_other_change(settings, link):
    large = photo(1) + bytes(11 * 2**20)
    with serving(in_bucket(settings)) as service, ThreadPoolExecutor(1) as pool:
        twin = service.add(large, "twin")
        link.hold_after(2**20)
        slow = pool.submit(service.add, large, "slow")
        eventually(link.is_holding)
        other = service.add(photo(2))
        for image in (other, twin):
            service.call("DELETE", f"/images/{image}")
        assert not slow.done()
        link.let_go()
        assert service.get(f"/images/{slow.result()}/file").content == large
        assert verify(service) == []


def test_a_large_file_goes_in_parts_each_with_its_own_time_limit(link):
    files, large = BucketFiles("s3://photos/large", "uid"), bytes(11 * 2**20)
    files.put("large", large)
    assert S3Store("photos").head("large/uid/large")["e_tag"].strip('"').endswith("-3")
    assert files.read("large") == large


def test_a_bucket_that_falls_silent_is_given_up_on(link, monkeypatch):
    monkeypatch.setenv("AWS_READ_TIMEOUT", "100ms")
    link.hold_after(0)
    with pytest.raises(Unavailable, match="did not answer in time"):
        BucketFiles("s3://photos/silent", "uid").read("anything")


@pytest.mark.parametrize(
    ("url", "variable", "value", "cause"),
    [
        ("s3://absent/x", "AWS_REGION", "us-east-1", "NoSuchBucket"),
        ("s3://photos/x", "AWS_SECRET_ACCESS_KEY", "wrong", "SignatureDoesNotMatch"),
        ("s3://photos/x", "AWS_ACCESS_KEY_ID", "unknown", "InvalidAccessKeyId"),
        ("s3://photos/x", "AWS_ENDPOINT", "127.0.0.1:1", "has no scheme"),
        ("s3://photos/x", "AWS_ALLOW_HTTP", "false", "AWS_ALLOW_HTTP=true"),
    ],
)
def test_an_error_names_its_cause(link, monkeypatch, url, variable, value, cause):
    monkeypatch.setenv(variable, value)
    with pytest.raises(Problem, match=cause):
        BucketFiles(url, "uid").read("anything")
