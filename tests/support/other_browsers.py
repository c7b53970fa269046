"""Firefox and WebKitGTK, driven just far enough to open a page and run a script in it.

Each gives a function `run(url, script)`. The script ends by calling its last argument with the result.
"""

import json
import os
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

import httpx

from tests.support.servers import Client, eventually, free_port

SCRIPT_MS = 120_000
FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.startup.page": 0,
}


@contextmanager
def _running(command, home):
    """A browser has many processes, and all of them end with the block."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        command, env=os.environ | {"HOME": str(home)}, start_new_session=True, **quiet
    ) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def firefox(program, folder):
    """Through Marionette, whose messages are a length, a colon and JSON."""
    port = free_port()
    preferences = FIREFOX_OFFLINE | {"marionette.port": port}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    (folder / "user.js").write_text("".join(lines))

    def connect():
        with suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", port), timeout=240)

    def receive():
        length = b"".join(iter(lambda: stream.read(1) or b":", b":"))
        return json.loads(stream.read(int(length)))

    def call(command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        connection.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = receive()
        assert not error, error
        return result

    def run(url, script):
        call("Navigate", url=url)
        return call("ExecuteAsyncScript", script=script, args=[], sandbox=None)["value"]

    with (
        _running([program, "--headless", "--marionette", "--no-remote", "--profile", folder], folder),
        eventually(connect) as connection,
        connection.makefile("rb") as stream,
    ):
        receive()  # This is its greeting.
        call("NewSession")
        call("SetTimeouts", script=SCRIPT_MS)
        yield run


@contextmanager
def webkit(program, folder):
    """Through WebDriver, on a display of its own."""
    port = free_port()

    def is_ready():
        with suppress(httpx.TransportError):
            return driver.get("/status").is_success

    def run(url, script):
        driver.call("POST", f"/session/{session}/url", json={"url": url})
        return driver.call("POST", f"/session/{session}/execute/async", json={"script": script, "args": []})[
            "value"
        ]

    command = ["xvfb-run", "--auto-servernum", program, f"--port={port}", "--host=127.0.0.1"]
    with _running(command, folder), Client(f"http://127.0.0.1:{port}") as driver:
        eventually(is_ready)
        wanted = {"capabilities": {"alwaysMatch": {"timeouts": {"script": SCRIPT_MS}}}}
        session = driver.call("POST", "/session", json=wanted)["value"]["sessionId"]
        yield run
        driver.call("DELETE", f"/session/{session}")
