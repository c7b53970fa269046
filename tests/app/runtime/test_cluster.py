import json
import subprocess

import numpy as np
import psutil
from distributed import Client, LocalCluster

from app.services.filters import Filters
from app.services.images.export import export
from app.settings import Settings
from tests.support.chores import add_paths
from tests.support.pictures import write_photos
from tests.support.servers import COMMAND, eventually, flags, lookalike, opened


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

    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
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
