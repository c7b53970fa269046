import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from app.runtime.jobs import Stopping
from app.services.indexes import build_lock
from app.services.indexes.build_lock import BuildLock
from tests.support.servers import eventually


@pytest.fixture
def stopping():
    return threading.Event()


@pytest.fixture
def lock(tmp_path, stopping, monkeypatch):
    monkeypatch.setattr(build_lock, "WAIT_SECONDS", 0.02)
    monkeypatch.setattr(build_lock, "HEARTBEAT_SECONDS", 0.01)
    return BuildLock(tmp_path / "index", stopping)


def is_had(lock, patient):
    with lock.held(patient=patient) as had:
        return had


def test_a_patient_caller_waits_for_a_holder_that_runs(lock, tmp_path):
    with ThreadPoolExecutor() as pool:
        with lock.held(patient=False):
            eventually((tmp_path / "index.heartbeat").exists)
            patient = pool.submit(is_had, lock, True)
            assert not pool.submit(is_had, lock, False).result()
            assert not wait([patient], 0.2).done
        assert patient.result()


def test_waiting_ends_at_a_shutdown_or_when_the_holder_falls_silent(lock, tmp_path, stopping, monkeypatch):
    with ThreadPoolExecutor() as pool, lock.held(patient=False):
        eventually((tmp_path / "index.heartbeat").exists)
        stopping.set()
        assert isinstance(pool.submit(is_had, lock, True).exception(), Stopping)
        monkeypatch.setattr(build_lock, "SILENCE_SECONDS", -1)
        assert not pool.submit(is_had, lock, True).result()
