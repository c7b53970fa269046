"""The one way that a loop is compiled, and where its machine code is cached."""

import ast
import hashlib
import os
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_choosing_folder = threading.Lock()


def compiled(kernel: Kernel, *, fastmath: Collection[str] = ()) -> Kernel:
    """Compile a serial kernel that releases the GIL, so that a thread pool runs it on every core."""
    jit = numba.njit(nogil=True, cache=True, error_model="numpy", fastmath=set(fastmath) or False)
    # numba reads its cache folder from a global setting, once, while it wraps the function.
    with _choosing_folder:
        configured = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(Path(configured or _default_folder()) / _digest(kernel.__module__))
        try:
            return cast(Kernel, jit(kernel))
        finally:
            numba.config.CACHE_DIR = configured


def _default_folder() -> Path:
    package = Path(__file__).parent
    if os.access(package, os.W_OK):
        return package / "__pycache__" / "numba"
    return platformdirs.user_cache_path("lookalike") / "numba"


@cache
def _digest(module: str) -> str:
    """A hash of a module's source, and of every source of ours that it imports, directly or not.

    Machine code includes the kernel's callees and constants, but numba watches only the kernel's own file.
    With this hash in the folder's name, a change to any of them is compiled afresh.
    """
    ours = {"features", "retrieval", module.partition(".")[0]}
    reached, pending = set(), [module]
    while pending:
        name = pending.pop()
        if name not in reached and name.partition(".")[0] in ours and name in sys.modules:
            reached.add(name)
            pending += _imports(name)
    return hashlib.sha256(b"".join(map(_source, sorted(reached)))).hexdigest()[:16]


@cache
def _source(module: str) -> bytes:
    file = getattr(sys.modules[module], "__file__", None)
    return Path(file).read_bytes() if file else b""


@cache
def _imports(module: str) -> tuple[str, ...]:
    return tuple(name for statement in ast.parse(_source(module)).body for name in _names(statement))


def _names(statement: ast.stmt) -> Iterator[str]:
    """Every dotted name that an import statement may load as a module."""
    if isinstance(statement, ast.Import):
        yield from (alias.name for alias in statement.names)
    elif isinstance(statement, ast.ImportFrom) and statement.module:
        yield statement.module
        yield from (f"{statement.module}.{alias.name}" for alias in statement.names)
