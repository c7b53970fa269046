"""Runs the examples of the docs as a reader would, and compares what they print with what the page shows.

An example is a `console` block: commands after `$ `, each followed by its output. Any block that follows the
words "as `NAME`:" is saved under that name.
"""

import json
import os
import re
import subprocess
from pathlib import Path

from tests.support.servers import COMMAND

ROOT = Path(__file__).parents[2]
SHOWN_FOLDER = "/home/me"
"""What the docs call the reader's working folder."""
BLOCK = re.compile(r"(?:as `([^`]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
STEP = re.compile(r"^\$ ((?:.*[\\|]\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
"""A command, which goes on after a line that ends in a backslash or a pipe, and then its output."""
VARYING_FIELDS = {"created_at", "expires_at", "session_id", "metric_version", "version", "revision"}
VARYING_NUMBER = re.compile(r"\d+\.\d+|\d+%|(?<=  )\d+(?=  )")
"""A measurement, or an id in a table. Files are added in parallel, so their ids and their order vary."""


def page(name, heading=None):
    text = (ROOT / name).read_text()
    return text.split(f"\n## {heading}\n")[1].partition("\n## ")[0] if heading else text


def stable(output):
    """An output without what differs from run to run: times, random names, measurements and spacing."""
    try:
        return _stable_json(json.loads(output))
    except json.JSONDecodeError:
        return sorted(VARYING_NUMBER.sub("#", line).split() for line in output.splitlines())


def _stable_json(value):
    if isinstance(value, dict):
        return {
            field: type(item) if field in VARYING_FIELDS else _stable_json(item)
            for field, item in value.items()
        }
    if isinstance(value, list):
        return [_stable_json(item) for item in value]
    return float if isinstance(value, float) else value


class Reader:
    """Someone with a terminal in `folder`, beside a running service."""

    def __init__(self, folder, service, data):
        self.folder, self.service = folder, service
        self._variables = folder / ".variables"
        self._variables.touch()
        self._env = os.environ | {
            "LOOKALIKE_DATA": str(data),
            "PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'client'}",
            "no_proxy": "localhost",
        }

    def follow(self, text):
        assert "```console" in text
        for file_name, kind, content in BLOCK.findall(text):
            if file_name:
                (self.folder / file_name).write_text(self._with_port(content))
            elif kind == "console":
                for command, shown in STEP.findall(content):
                    self.expect(command, shown)

    def expect(self, command, shown):
        printed = self.run(command)
        assert stable(printed) == stable(shown), f"$ {command}\n{printed}"

    def run(self, command):
        """Each command has a shell of its own, so a file carries the variables from one to the next."""
        keep_variables = f"set | grep '^[a-z]' > {self._variables}"
        script = f"source {self._variables}\n{self._with_port(command)}\n{keep_variables}"
        shell = ["bash", "-euo", "pipefail", "-c", script]
        done = subprocess.run(shell, cwd=self.folder, env=self._env, capture_output=True, text=True)
        assert done.returncode == 0, f"$ {command}\n{done.stdout}{done.stderr}"
        return done.stdout.replace(str(self.folder), SHOWN_FOLDER)

    def _with_port(self, text):
        return text.replace("localhost:8000", f"localhost:{self.service.base_url.port}")
