import os
import subprocess
import sys

CALLEE = """
from features.compiled import compiled

@compiled
def inner():
    return {}
"""
CALLER = """
from features.compiled import compiled
from kernels.callee import inner

@compiled
def outer():
    return inner()
"""


def test_a_changed_callee_in_another_file_runs_in_spite_of_a_warm_cache(tmp_path):
    def result_and_cache_hits():
        program = "from kernels.caller import outer; print(outer(), sum(outer.stats.cache_hits.values()))"
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output(
            [sys.executable, "-c", program], cwd=tmp_path, env=env, text=True
        ).split()

    package = tmp_path / "kernels"
    package.mkdir()
    (package / "caller.py").write_text(CALLER)
    (package / "callee.py").write_text(CALLEE.format(1))
    assert result_and_cache_hits() == ["1", "0"]
    assert result_and_cache_hits() == ["1", "1"]
    (package / "callee.py").write_text(CALLEE.format(2))
    assert result_and_cache_hits() == ["2", "0"]
