import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pytest
from filelock import FileLock

from app.services.indexes.vector_rows import FEW_ROWS
from app.settings import Settings
from tests.support import dying
from tests.support.bulk import add_blends
from tests.support.chores import verify
from tests.support.pictures import photo
from tests.support.postgres import Postgres
from tests.support.servers import (
    COMMAND,
    ServerProcess,
    eventually,
    flags,
    lookalike,
    opened,
    refusal,
    serving,
)


def test_a_kill_just_after_a_201_loses_nothing(settings):
    with ServerProcess(settings) as server:
        first, second = server.client.add_photos([1, 2])
        session = server.client.feedback(query_id=first, relevant=[second])["session_id"]
        last = server.client.add(photo(3))
        server.kill()
    with serving(settings) as service:
        assert service.get(f"/images/{last}/file").content == photo(3)
        assert service.nearest(session=session) == [second, last]


@pytest.mark.parametrize(
    ("moment", "survives"), [("app.store.images:remove", True), ("app.store.files:DiskFiles.remove", False)]
)
def test_a_kill_during_a_delete_leaves_the_image_whole_or_gone(settings, moment, survives):
    with ServerProcess(settings, command=dying.command(moment)) as server:
        image = server.client.add(photo(1))
        with pytest.raises(httpx.TransportError):
            server.client.delete(f"/images/{image}")
    with serving(settings) as service:
        eventually(lambda: len(set(service.collection.files.storage.names())) == survives)
        assert service.get(f"/images/{image}/file").is_success == survives
        assert verify(service) == []


def test_a_kill_during_the_migration_leaves_nothing_half_made(settings):
    doomed = subprocess.run(
        [*dying.command("alembic.op:create_table", 4), "add", *flags(settings), os.devnull]
    )
    assert doomed.returncode == -9
    with serving(settings) as service:
        assert service.upload(photo(1)).status_code == 201


@pytest.fixture
def small_disk(tmp_path):
    """A folder, and a command for which it is a real disk of 4 MB, in a mount namespace that ends with it."""
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = 'mount -t tmpfs -o size=4m tmpfs "$0" && exec "$@"'
    prefix = ["unshare", "--mount", "--map-root-user", "sh", "-c", mount, disk]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("This machine does not allow a mount namespace, so no small disk can be made.")
    return disk, (*prefix, COMMAND)


def test_an_index_that_does_not_fit_the_disk_stays_in_memory(sqlite_settings, small_disk):
    with serving(sqlite_settings) as service:
        first, second, *_ = add_blends(service, photo(0), photo(1), np.linspace(0, 1, FEW_ROWS + 9))
    disk, command = small_disk
    with ServerProcess(Settings(data=disk, database=sqlite_settings.database_url), command=command) as server:
        assert server.client.nearest(id=first, k=1) == [second]
        assert "The disk is full" in server.output


def test_a_full_disk_gets_a_clear_error_and_the_service_recovers(small_disk):
    disk, command = small_disk
    with ServerProcess(Settings(data=disk), command=command) as server:
        service, filler = server.client, Path(f"/proc/{server.process.pid}/root{disk}/filler")
        kept = service.add_photos([1, 2])
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(5 * 2**20))
        for reply in (service.upload(photo(3)), service.post("/feedback", json={"query_id": kept[0]})):
            assert (refusal(reply)[0], "is full" in refusal(reply)[1]) == (507, True)
        assert service.nearest(id=kept[0]) == kept[1:]

        filler.unlink()
        later = service.add(photo(3))
        assert [service.get(f"/images/{i}/file").content for i in (*kept, later)] == [
            photo(1),
            photo(2),
            photo(3),
        ]


def test_deleting_frees_space_on_a_full_disk(small_disk):
    disk, command = small_disk
    with ServerProcess(Settings(data=disk), command=command) as server:
        service, inside = server.client, Path(f"/proc/{server.process.pid}/root{disk}")
        large = service.add(photo(0) + bytes(2**19))
        for image in [*service.add_photos([1, 2, 3]), large]:
            with pytest.raises(OSError, match="No space"), (inside / "filler").open("ab") as filler:
                filler.write(bytes(5 * 2**20))
            assert service.upload(photo(4)).status_code == 507
            service.call("DELETE", f"/images/{image}")
        assert service.upload(photo(4)).status_code == 201


def test_a_command_that_is_suspended_with_all_its_locks_stops_no_search(settings):
    with serving(settings) as service:
        first, second, *_ = add_blends(service, photo(0), photo(1), np.linspace(0, 1, FEW_ROWS + 9))
    with opened(settings) as (suspended, _), suspended.database.locks() as try_lock, suspended.changing():
        assert all(map(try_lock, ["files", "backfill", "import", "mark", "migration"]))
        shutil.rmtree(settings.data / "index")
        snapshot_lock = FileLock(settings.data / f"index/{suspended.head().uid}.lock")
        with snapshot_lock, opened(settings) as (other, _), other.view() as view:
            assert view.index.holds(np.array([first, second])).all()


@pytest.mark.usefixtures("postgres_programs")
def test_postgres_crashing_under_load_loses_nothing_acknowledged(tmp_path):
    acknowledged, refused = {}, []

    def upload(seed):
        reply = server.client.upload(photo(seed), str(seed))
        if reply.is_success:
            acknowledged[reply.json()["id"]] = seed
        else:
            refused.append(reply)

    with Postgres() as postgres:
        settings = Settings(data=tmp_path / "data", database=postgres.url)
        with (
            ServerProcess(settings, env={"LOOKALIKE_LOG_FORMAT": "json"}) as server,
            ThreadPoolExecutor(4) as pool,
        ):
            uploads = [pool.submit(upload, seed) for seed in range(60)]
            eventually(lambda: len(acknowledged) >= 5)
            postgres.stop()
            refused += [server.client.get("/health"), server.client.get("/query?id=1")]
            postgres.start()
            for each in uploads:
                each.result()

            anchor = server.client.add(photo(99))
            assert acknowledged.keys() <= set(server.client.nearest(id=anchor, k=100))
            assert all(
                server.client.get(f"/images/{i}/file").content == photo(s) for i, s in acknowledged.items()
            )
            assert {(refusal(reply)[0], reply.headers["retry-after"]) for reply in refused} == {(503, "1")}
            logged = {line["request_id"]: line for line in map(json.loads, server.output.splitlines())}
            assert logged[refused[-1].headers["x-request-id"]]["status"] == 503
            assert "secret-password" not in server.output + "".join(reply.text for reply in refused)
        with opened(settings) as command:
            assert {finding.kind for finding in verify(command)} <= {"orphan"}
        postgres.stop()
        failed = lookalike("verify", *flags(settings), check=False)
        assert (failed.returncode, "secret-password" in failed.stderr, "Traceback" in failed.stderr) == (
            1,
            False,
            False,
        )
