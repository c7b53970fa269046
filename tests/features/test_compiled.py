import os
import subprocess
import sys

import pytest

CALLEE = """
from features.compiled import compiled

@compiled
def inner():
    return {}
"""
CALLER = """
import numpy as np

from features.compiled import compiled
from kernels import (
    callee,
)

@compiled
def outer():
    return np.arange(callee.inner() + 1).max()
"""
PROGRAM = """
import sys
from features.machine_code import is_cached
from kernels.caller import outer
print(is_cached(outer), outer(), "numba.np.arraymath" in sys.modules)
"""


@pytest.fixture
def run(tmp_path):
    """Whether a new process found the kernel cached, what that returned, and whether the compiler was loaded."""
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels/caller.py").write_text(CALLER)

    def run(callee_returns):
        (tmp_path / "kernels/callee.py").write_text(CALLEE.format(callee_returns))
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path, env=env, text=True)

    return run


def test_cached_code_runs_without_the_compiler_until_a_callee_in_another_file_changes(run):
    assert run(1) == "False 1 True\n"
    assert run(1) == "True 1 False\n"
    assert run(2) == "False 2 True\n"


def test_damaged_code_is_compiled_again(run, tmp_path):
    run(1)
    for file in (tmp_path / "cache").rglob("*.code"):
        file.write_bytes(file.read_bytes()[:-100])
    assert run(1) == "False 1 True\n"


def test_a_cache_that_cannot_be_written_is_no_obstacle(run, tmp_path):
    (tmp_path / "cache").write_text("A file is in the folder's place.")
    assert run(1) == "False 1 True\n"
