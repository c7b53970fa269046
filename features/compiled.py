"""The one way that a loop is compiled, and where its machine code is cached."""

import hashlib
import os
import re
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import platformdirs

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)
_wrapping = threading.Lock()


def compiled(kernel: Kernel, *, fastmath: Collection[str] = ()) -> Kernel:
    """Compile a serial kernel that releases the GIL, so that a thread pool runs it on every core."""
    options = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": set(fastmath) or False,
        "no_cfunc_wrapper": True,  # No kernel is passed as an argument, so none needs a C entry point.
    }
    return cast(Kernel, _Compiled(kernel, options))


class _Compiled:
    """Stands in for numba's dispatcher, which is made at the first call. A command needs few kernels, or none."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self._function = function
        self._options = options
        self._digest = _digest(function.__module__)  # By the first call, the files may have been upgraded.
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return (self._dispatcher or self.dispatcher)(*arguments, **named)

    @property
    def dispatcher(self) -> Any:
        from features.machine_code import cached_dispatcher

        with _wrapping:
            if self._dispatcher is None:
                folders = [folder / self._digest for folder in _cache_folders()]
                self._dispatcher = cached_dispatcher(self._function, self._options, folders)
        return self._dispatcher

    @property
    def _numba_type_(self) -> Any:
        """numba asks for this when one kernel calls another."""
        return self.dispatcher._numba_type_

    def __reduce__(self) -> str:
        """It travels to a cluster's workers by name, as a function does."""
        return self._function.__qualname__


def _cache_folders() -> list[Path]:
    """New code is written to the first. A read-only install, such as a Docker image, may bring code of its own."""
    package, configured = Path(__file__).parent, os.environ.get("NUMBA_CACHE_DIR")
    own = package / "__pycache__" / "numba"
    if os.access(package, os.W_OK):
        return [Path(configured or own)]
    return [Path(configured or platformdirs.user_cache_path("lookalike") / "numba"), own]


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
    return tuple(_imported_names(_source(module).decode()))


def _imported_names(source: str) -> Iterator[str]:
    """Every dotted name that the top-level imports may load as a module. Parsing would take far longer."""
    for package, listed in _IMPORT.findall(source):
        names = re.findall(r"[\w.]+", listed)
        yield from [package, *(f"{package}.{name}" for name in names)] if package else names
