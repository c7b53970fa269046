import json
import pickle
import subprocess

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

from app.runtime import cluster as clusters
from app.services.filters import Filters
from app.services.images.export import export
from app.settings import Settings
from features.semantic import DEFAULT_MODEL, Embedder
from tests.support.chores import add_paths
from tests.support.pictures import photo, write_photos
from tests.support.proxy import Proxy
from tests.support.servers import COMMAND, eventually, flags, lookalike, opened

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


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
