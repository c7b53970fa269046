"""A database that another program has locked, or that has stopped answering."""

import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

import psutil
import psycopg

from app import limits
from app.api.uploads import EDIT_THREADS
from app.settings import Settings, cores
from app.store import database
from tests.support.pictures import photo
from tests.support.postgres import Postgres
from tests.support.servers import ServerProcess, eventually, refusal, serving
from tests.support.sockets import in_flight

UPLOAD_THREADS = 2 * cores()
STOPS_SOONER = "from app import limits; limits.STOP_SECONDS = 4; from app.cli.main import main; main()"


@contextmanager
def write_lock(settings):
    """Held as by a suspended `lookalike add`, or by a replica that was lost in mid-write."""
    if not settings.database:
        with closing(sqlite3.connect(settings.sqlite_file, isolation_level=None, timeout=60)) as holder:
            holder.execute("BEGIN IMMEDIATE")
            yield
        return
    with psycopg.connect(settings.database_url) as holder:
        tables = holder.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        holder.execute(f"LOCK TABLE {', '.join(name for (name,) in tables)} IN EXCLUSIVE MODE")
        yield


@contextmanager
def frozen(server):
    with psycopg.connect(server.url) as connection:
        postmaster = psutil.Process(connection.info.backend_pid).parent()
        postmaster.suspend()
        processes = [postmaster, *postmaster.children()]
        try:
            for process in processes:
                process.suspend()
            yield
        finally:
            for process in processes:
                process.resume()


def uploads(service):
    """More of them than the threads can take in two turns."""
    return [partial(service.upload, photo(9), f"{n}.jpg") for n in range(2 * UPLOAD_THREADS + 8)]


def test_a_stalled_writer_stops_no_read_and_the_writes_behind_it_get_503(settings, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 60)
    monkeypatch.setattr(limits, "EDIT_WAIT_SECONDS", 1)
    monkeypatch.setattr(limits, "UPLOAD_WAIT_SECONDS", 1)
    with serving(settings) as service:
        first, second, third = service.add_photos([1, 2, 3])
        session = service.feedback(query_id=first, relevant=[second])["session_id"]
        edits = 6 * [
            partial(service.patch, f"/images/{first}", json={"add_tags": ["late"]}),
            partial(service.delete, f"/images/{third}"),
            partial(service.post, "/feedback", json={"query_id": first, "relevant": [second]}),
            partial(service.post, "/sessions", params={"id": first}),
            partial(service.post, "/sessions", content=photo(4)),
        ]
        writes = edits + uploads(service)
        with ThreadPoolExecutor(len(writes)) as pool, write_lock(settings):
            sent = [pool.submit(write) for write in writes]
            queued = len(writes) - EDIT_THREADS - UPLOAD_THREADS
            eventually(lambda: sum(write.done() for write in sent) >= queued, seconds=25)
            assert in_flight(service) > 0  # the writes that got a thread still wait for the lock

            for path in (f"/query?id={first}", f"/query?session={session}", "/images", "/tags", "/health"):
                assert service.get(path, timeout=20).is_success, path
            assert service.get(f"/images/{first}/thumbnail", timeout=20).is_success
            assert service.post("/query", content=photo(4), timeout=20).is_success
            for reply in [write.result() for write in sent if write.done()]:
                assert (refusal(reply)[0], reply.headers["retry-after"]) == (503, "1")
        assert service.patch(f"/images/{second}", json={"add_tags": ["later"]}).is_success


def test_uploads_are_turned_away_together_once_one_finds_the_database_locked(settings, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 2)
    with serving(settings) as service, write_lock(settings):
        writes = uploads(service)
        with ThreadPoolExecutor(len(writes)) as pool:
            refusals = list(pool.map(lambda write: refusal(write()), writes))
    assert {status for status, _ in refusals} == {503}
    assert any("held up" in detail for _, detail in refusals)


def test_with_postgres_frozen_health_says_so_and_sigterm_still_ends_the_process(postgres_programs, tmp_path):
    with Postgres() as postgres:
        settings = Settings(data=tmp_path / "data", database=postgres.url)
        with (
            ServerProcess(settings, command=(sys.executable, "-c", STOPS_SOONER)) as server,
            ThreadPoolExecutor(4) as pool,
            frozen(postgres),
        ):
            pool.submit(server.client.get, "/images")
            for reply in pool.map(lambda _: server.client.get("/health", timeout=20), range(3)):
                assert refusal(reply)[0] == 503
            server.process.send_signal(signal.SIGTERM)
            server.process.wait(30)
