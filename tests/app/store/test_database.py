"""Stalls and odd set-ups, at the level of one database."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import psutil
import pytest
from sqlalchemy import make_url, text

from app.errors import Conflict, Invalid, Unavailable
from app.store import postgres
from app.store.addresses import parse_address
from app.store.database import Database
from app.store.migrating import migrate
from tests.support.postgres import empty_database
from tests.support.proxy import Proxy
from tests.support.servers import eventually

ADVANCE = text("UPDATE counter SET n = n + 1")
SUSPENDED_IN_A_BATCH = """
import os, signal, sys
from app.store.database import Database

def rows():
    yield from [()] * 2000
    os.kill(os.getpid(), signal.SIGSTOP)

database = Database(sys.argv[1])
with database.lock("backfill"), database.writing() as db:
    db.connection.cursor().executemany("UPDATE counter SET n = n + 1", rows())
"""


@contextmanager
def counting(url):
    with closing(Database(url, lock_wait=0.2)) as database:
        database.prepare()
        with database.writing() as db:
            db.execute(text("CREATE TABLE counter (n integer)"))
            db.execute(text("INSERT INTO counter VALUES (0)"))
        yield database


@pytest.fixture
def database(settings):
    settings.data.mkdir()
    with counting(settings.database_url) as database:
        yield database


def advance(database):
    with database.writing() as db:
        db.execute(ADVANCE)
        return db.scalar(text("SELECT n FROM counter"))


def advance_if_free(database):
    with suppress(Unavailable):
        return advance(database)


def test_a_writer_in_the_same_process_is_waited_for_only_so_long(database):
    with database.writing() as db, ThreadPoolExecutor(1) as pool:
        db.execute(ADVANCE)
        with pytest.raises(Unavailable, match="locked"):
            pool.submit(advance, database).result()
    assert advance(database) == 2


def test_a_named_lock_is_shared_or_held_alone(database):
    with database.lock("a", shared=True), database.lock("a", shared=True), database.lock("b"):
        for name, shared in [("a", False), ("b", True)]:
            with pytest.raises(Unavailable, match="locked"), database.lock(name, shared=shared):
                pass
    with database.try_lock("a") as held:
        assert held


def test_a_named_lock_has_one_holder_at_a_time(database):
    holders = []

    def hold(_):
        with database.lock("a", wait=60):
            holders.append(None)
            time.sleep(0.001)
            return len(holders), holders.pop()

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(hold, range(100))) == {(1, None)}


def test_a_writer_that_is_suspended_in_mid_statement_holds_up_only_writers(database, settings, monkeypatch):
    monkeypatch.setattr(postgres, "SILENT_WRITER_SECONDS", 1)
    with subprocess.Popen([sys.executable, "-c", SUSPENDED_IN_A_BATCH, settings.database_url]) as writer:
        try:
            eventually(lambda: psutil.Process(writer.pid).status() == psutil.STATUS_STOPPED)
            with pytest.raises(Unavailable, match="locked"):
                advance(database)
            with database.reading() as db:
                assert db.scalar(text("SELECT n FROM counter")) == 0
            if not settings.database:
                writer.kill()  # Only Postgres can end another program's transaction.
            assert eventually(lambda: advance_if_free(database), 20) == 1
            with database.lock("backfill", wait=20):
                pass
        finally:
            writer.send_signal(signal.SIGKILL)


def test_postgres_ends_a_silent_writer_but_no_long_work(postgres_settings, monkeypatch):
    monkeypatch.setattr(postgres, "SILENT_WRITER_SECONDS", 0.5)
    monkeypatch.setattr(postgres, "SILENT_SERVER_SECONDS", 0.2)
    with counting(postgres_settings.database_url) as database:
        with database.frozen() as backup, database.writing(long=True) as restore:
            restore.execute(ADVANCE)
            with pytest.raises(Unavailable, match="cannot be used"), database.writing() as silent:
                with database.reading() as db:
                    db.execute(text("SELECT pg_sleep(1.5)"))
                silent.execute(text("SELECT 1"))
            with closing(Database(postgres_settings.database_url, lock_wait=0.2)) as other_process:
                assert advance_if_free(other_process) is None
            backup.execute(text("SELECT 1"))
        assert advance(database) == 2


def test_no_call_hangs_on_a_postgres_that_has_fallen_silent(postgres_settings, monkeypatch):
    monkeypatch.setattr(postgres, "SILENT_SERVER_SECONDS", 0.2)
    address = make_url(postgres_settings.database_url)
    with Proxy(address.port) as link:
        through_link = address.set(port=link.port, query={"connect_timeout": "2"})
        with counting(through_link.render_as_string(hide_password=False)) as database:
            with pytest.raises(Unavailable, match="stopped answering"), database.writing() as db:
                link.hold_after(0)
                db.execute(ADVANCE)
            link.let_go()
            assert eventually(lambda: advance_if_free(database)) == 1


@pytest.mark.parametrize(
    "password", ["a@b", "@@", "a/b@c", "a?b@c#d", "1/b:c@[d] é", "100%", "a@b/c?d=e", "a\nb@c"]
)
@pytest.mark.parametrize("options", ["", "?sslmode=disable", "?application_name=me@work"])
def test_no_part_of_a_password_is_taken_for_anything_else(password, options):
    address = parse_address(f"postgresql://me:{password}@127.0.0.1:1/photos{options}")
    assert address[1:6] == ("me", password, "127.0.0.1", 1, "photos")


def test_a_password_may_be_encoded_or_be_an_option():
    assert parse_address("postgres://me:a%40b@127.0.0.1/photos").password == "a@b"
    address = parse_address("postgres://127.0.0.1:1/photos?user=me&password=a@b")
    assert (address.host, address.query["password"]) == ("127.0.0.1", "a@b")


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_an_encoding_that_cannot_hold_every_name_is_named(postgres_server, encoding):
    with (
        empty_database(postgres_server, f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0") as url,
        closing(Database(url)) as database,
        pytest.raises(Invalid, match=f"encoding is {encoding}"),
    ):
        migrate(database)


@pytest.mark.parametrize("version", ["0001", "0002", "1975ea83b712", "fe12"])
def test_another_programs_database_is_named_and_left_alone(database, version):
    with database.writing() as db:
        db.execute(text("CREATE TABLE alembic_version (version_num text)"))
        db.execute(text("INSERT INTO alembic_version VALUES (:version)"), {"version": version})
    with pytest.raises(Conflict, match="another program's table `alembic_version`"):
        migrate(database)
