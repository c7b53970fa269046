"""Real servers on loopback, in this process or as the installed command, and a client for them."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import uvicorn

from app.api.application import create_app
from app.api.protocol import SERVER
from app.runtime import Runtime
from app.services.collection import Collection
from app.services.maintenance.starting import declare
from features.registry import BUILT_IN
from tests.support.pictures import photo

COMMAND = str(Path(sys.executable).with_name("lookalike"))


class Client(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, timeout=120, trust_env=False, verify=False, **options)

    def call(self, method, path, **options):
        response = self.request(method, path, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def upload(self, data, name="photo.jpg", **form):
        return self.post("/images", files={"file": (name, data)}, data=form)

    def add(self, data, name="photo.jpg", **form):
        return self.call("POST", "/images", files={"file": (name, data)}, data=form)["id"]

    def add_photos(self, seeds, color=None, shape=None, **form):
        return [self.add(photo(seed, color, shape), f"{seed}.jpg", **form) for seed in seeds]

    def query(self, **params):
        return self.call("GET", "/query", params=params)

    def nearest(self, **params):
        return ids(self.query(**params))

    def feedback(self, params=None, **body):
        return self.call("POST", "/feedback", params=params, json=body)

    def total(self):
        return self.call("GET", "/images")["total"]


def ids(ranking):
    return [result["id"] for result in ranking["results"]]


def refusal(response):
    """The status and the detail of an error, which must be problem JSON."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    problem = response.json()
    assert problem["status"] == response.status_code
    return problem["status"], problem["detail"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.02)
    return result


class Opened(NamedTuple):
    collection: Collection
    runtime: Runtime


@contextmanager
def opened(settings, *, declared=False, watchers=(), features=BUILT_IN):
    """A collection and a runtime, as a command has them. With `declared`, it is ready to take images."""
    with Runtime(settings, watchers, features) as runtime, Collection(settings, runtime) as collection:
        if declared:
            declare(collection.database, runtime.installed, settings)
        yield Opened(collection, runtime)


@contextmanager
def serving(settings, *folders, features=BUILT_IN):
    """A client of the application, served by a thread of this process. It has its `collection` and `runtime`."""
    runtime = Runtime(settings, features=features)
    collection = Collection(settings, runtime)
    declare(collection.database, runtime.installed, settings, serving=True)
    config = uvicorn.Config(create_app(settings, collection, runtime, folders), port=0, **SERVER)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        eventually(lambda: server.started or not thread.is_alive())
        with Client(f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}") as client:
            client.collection, client.runtime = collection, runtime
            yield client
    finally:
        server.should_exit = True
        thread.join()


def flags(settings):
    return ["--data", str(settings.data), "--database", settings.database_url]


def lookalike(*arguments, check=True, **options):
    """Run the installed command to its end."""
    done = subprocess.run(
        [COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=240, **options
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


class ServerProcess:
    """`lookalike serve`, to be killed and started again."""

    def __init__(self, settings, *arguments, env=None, command=(COMMAND,), headers=None):
        port = free_port()
        self._command = [*command, "serve", *flags(settings), "--port", str(port), *map(str, arguments)]
        self._env = os.environ | (env or {})
        self._log = settings.data.with_name(f"server-{port}.log")
        self.client = Client(f"http://127.0.0.1:{port}", headers=headers)
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        self.client.close()

    @property
    def output(self):
        return self._log.read_text()

    def launch(self):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, stdout=log, stderr=log, env=self._env, start_new_session=True
            )

    def start(self):
        if self.process is None or self.process.poll() is not None:
            self.launch()
        eventually(self._is_healthy, seconds=240)

    def kill(self):
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def _is_healthy(self):
        assert self.process.poll() is None, self.output
        with suppress(httpx.TransportError):
            return self.client.get("/health").is_success
