"""A Postgres server of the tests' own, and empty databases on it."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
from sqlalchemy import make_url

from tests.support.servers import free_port


def programs():
    """The folder of Postgres's server programs, which Debian keeps off the PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


class Postgres:
    def __init__(self):
        self._user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
        self._folder = Path(tempfile.mkdtemp(prefix="lookalike-postgres-"))
        self._port = free_port()
        self.url = f"postgresql://tester:secret-password@127.0.0.1:{self._port}/postgres"

    def __enter__(self):
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb", "--username=tester", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", self._folder / "log")

    def stop(self):
        """As abruptly as a crash."""
        if (self._folder / "data/postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, check=True, capture_output=True, user=self._user, cwd=self._folder)


@contextmanager
def empty_database(server_url, options=""):
    name = f"lookalike_test_{secrets.token_hex(6)}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} {options}")
    try:
        yield make_url(server_url).set(database=name).render_as_string(hide_password=False)
    finally:
        with psycopg.connect(server_url, autocommit=True) as server:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
