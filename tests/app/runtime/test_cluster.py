import json
import os
import pickle
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

from app.errors import Unavailable
from app.runtime import cluster as clusters
from app.services.filters import Filters
from app.services.images.export import export
from app.settings import Settings
from app.store import values
from features.keypoints import KEYPOINTS
from features.registry import CLASSICAL
from features.semantic import DEFAULT_MODEL, Embedder
from tests.support.chores import add_paths
from tests.support.pictures import photo, write_photos
from tests.support.proxy import Proxy
from tests.support.servers import COMMAND, eventually, flags, lookalike, opened, serving

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
PLUG_IN = """
import os
from features.descriptor import Descriptor
def extract(frame): return [frame.grey.mean(), os.getpid()]
WITNESS = Descriptor(name="witness", version="1", label="", size=2, extract=extract)
"""


def values_by_name(settings, path):
    with opened(settings) as (collection, runtime):
        export(collection, runtime.jobs, path, Filters(), raw_values=True)
    with np.load(path) as file:
        order = np.argsort(file["names"])
        return np.hstack([file[name][order] for name in file["features"]])


def test_a_cluster_gives_the_same_values_even_if_a_worker_is_killed(tmp_path):
    photos = write_photos(tmp_path / "photos", range(60))
    local, remote = Settings(data=tmp_path / "local"), Settings(data=tmp_path / "remote")
    with opened(local, declared=True) as command:
        add_paths(command, [photos], in_place=True)

    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster, Client(cluster) as client:
        command = [COMMAND, "add", photos, "--json", "--scheduler", cluster.scheduler_address, *flags(remote)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as adding:
            busy = eventually(lambda: [worker for worker, tasks in client.processing().items() if tasks], 240)
            assert sum(map(len, client.processing().values())) <= 4
            victim = next(nanny for nanny in cluster.workers.values() if nanny.worker_address == busy[0])
            psutil.Process(victim.pid).kill()
            summary = json.loads(adding.communicate(timeout=240)[0])

    assert (adding.returncode, summary["added"]) == (0, 60)
    np.testing.assert_array_equal(
        values_by_name(remote, tmp_path / "r.npz"), values_by_name(local, tmp_path / "l.npz")
    )


@contextmanager
def worker_process(cluster, env):
    command = [Path(COMMAND).with_name("dask"), "worker", cluster.scheduler_address, "--host", "127.0.0.1"]
    options = ["--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--nthreads", "1"]
    with subprocess.Popen([*command, *options], env=env, stderr=subprocess.DEVNULL) as worker:
        try:
            eventually(lambda: cluster.scheduler.workers)
            yield worker
        finally:
            worker.kill()


def test_a_worker_fills_in_keypoints_and_a_plug_in_beside_a_running_service(sqlite_settings, tmp_path):
    (tmp_path / "witness.py").write_text(PLUG_IN)
    (tmp_path / "witness-1.dist-info").mkdir()
    (tmp_path / "witness-1.dist-info/entry_points.txt").write_text(
        "[lookalike.features]\nw = witness:WITNESS"
    )
    env = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"}
    with (
        serving(sqlite_settings, features=CLASSICAL) as service,
        LocalCluster(n_workers=0, protocol="tcp", **LOOPBACK) as cluster,
        worker_process(cluster, env) as worker,
    ):
        stored = service.add_photos(range(5))
        address = cluster.scheduler_address
        done = lookalike("backfill", "--scheduler", address, "--json", *flags(sqlite_settings), env=env)
    assert json.loads(done.stdout) == {"filled": 5, "failed": 0, "failures": []}

    with opened(sqlite_settings) as (collection, runtime), collection.database.reading() as db:
        assert {entry.state for entry in collection.catalogue().entries.values()} == {"ready"}
        witnessed = [np.frombuffer(data, "<f4")[1] for *_, data in values.read(db, stored, {"witness": "1"})]
        assert witnessed == [worker.pid] * 5
        [(*_, keypoints)] = values.read(db, stored[:1], {KEYPOINTS.name: KEYPOINTS.version})
        assert keypoints == runtime.extractor.describe(photo(0), [KEYPOINTS]).values[KEYPOINTS.name].data


def test_a_wrong_scheduler_address_is_named(tmp_path):
    done = lookalike(
        "add", tmp_path, "--data", tmp_path / "data", "--scheduler", "nonsense://127.0.0.1:1", check=False
    )
    assert (done.returncode, "No Dask scheduler" in done.stderr) == (1, True)


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr(clusters, "WORKER_WAIT_SECONDS", 0.2)
    with LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **LOOPBACK
    ) as cluster:
        yield cluster


def test_a_cluster_whose_workers_leave_or_never_came_says_so(in_process):
    with clusters.cluster_extractor(in_process.scheduler_address, 2**30) as extractor:
        assert extractor.reduce(photo(1), 32)
        in_process.scale(0)
        eventually(lambda: not in_process.scheduler.workers)
        with pytest.raises(clusters.ClusterLost, match="no workers"):
            extractor.reduce(photo(1), 32)
    with (
        pytest.raises(clusters.ClusterLost, match="no workers"),
        clusters.cluster_extractor(in_process.scheduler_address, 1),
    ):
        pass


def test_a_worker_with_other_features_is_refused(in_process, monkeypatch):
    with clusters.cluster_extractor(in_process.scheduler_address, 2**30) as extractor:
        submit = Client.submit

        def as_another_version(client, function, _, work, **options):
            return submit(client, function, "palette-0", work, **options)

        monkeypatch.setattr(Client, "submit", as_another_version)
        with pytest.raises(Unavailable, match="another version"):
            extractor.reduce(photo(1), 32)


def test_a_worker_that_lacks_this_code_is_named_before_any_task_kills_it(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").touch()
    with (
        LocalCluster(n_workers=0, protocol="tcp", **LOOPBACK) as cluster,
        worker_process(cluster, os.environ | {"PYTHONPATH": str(tmp_path)}),
        pytest.raises(Unavailable, match="another version"),
        clusters.cluster_extractor(cluster.scheduler_address, 2**30),
    ):
        pass


def test_a_scheduler_that_dies_gets_one_line(in_process, tmp_path):
    photos = write_photos(tmp_path / "photos", range(40))
    with Proxy(in_process.scheduler.port) as link:
        command = [
            COMMAND,
            "add",
            photos,
            "--scheduler",
            f"tcp://127.0.0.1:{link.port}",
            "--data",
            tmp_path / "data",
        ]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as adding:
            eventually(lambda: in_process.scheduler.tasks, 240)
            link.close()
            errors = adding.communicate(timeout=240)[1]
    assert (adding.returncode, "has stopped answering" in errors, errors.count("\n")) == (1, True, 1), errors


def test_a_worker_loads_a_model_once_and_from_its_own_folders(tmp_path, monkeypatch):
    sent = pickle.dumps(
        Embedder(DEFAULT_MODEL, tmp_path / "senders-cache", tmp_path / "senders-model").descriptor
    )
    monkeypatch.setenv("LOOKALIKE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("LOOKALIKE_MODEL_FOLDER", str(tmp_path / "model"))
    received, again = (pickle.loads(sent).extract.__self__ for _ in range(2))
    assert (received.cache, received.folder) == (tmp_path / "cache", tmp_path / "model")
    assert received is again
