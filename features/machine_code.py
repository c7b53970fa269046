"""Keeping a kernel's machine code between processes.

numba's own cache loads the whole compiler, and SciPy with it, before it reads anything. It also shares one index
among a kernel's signatures, which two processes can leave pointing at the wrong code.
"""

import hashlib
import io
import pickle
import secrets
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.environment import _rebuild_env
from numba.core.runtime import rtsys
from numba.core.serialize import dumps


class _NotCached(BaseException):
    """It is no `Exception`, so that nothing between a kernel and `is_cached` takes it for a failure."""


class _Probing(threading.local):
    is_on = False


_probing = _Probing()


def is_cached(work: Callable[[], object]) -> bool:
    """Do some work, but abandon it at the first kernel that would have to be compiled."""
    _probing.is_on = True
    try:
        work()
    except _NotCached:
        return False
    finally:
        _probing.is_on = False
    return True


def cached_dispatcher(function: Callable[..., Any], options: dict[str, Any], folders: Sequence[Path]) -> Any:
    """Code is looked for in all the folders, and saved in the first."""
    dispatcher = numba.njit(**options)(function)
    dispatcher._cache = _Cache(f"{function.__module__}.{function.__qualname__}", folders)
    return dispatcher


class _Cache(NullCache):  # type: ignore[misc]
    """A file for each signature and processor. One that cannot be read or written only costs a compilation."""

    def __init__(self, name: str, folders: Sequence[Path]) -> None:
        self._name = name
        self._folders = folders

    def load_overload(self, signature: Any, context: Any) -> Any:
        for folder in self._folders:
            with suppress(OSError):
                saved = (folder / self._file_name(signature, context)).read_bytes()
                checksum, code = saved[:32], saved[32:]
                if checksum == hashlib.sha256(code).digest():
                    rtsys.initialize(context)
                    return CompileResult._rebuild(context, *_Unpickler(io.BytesIO(code)).load())
        if _probing.is_on:
            raise _NotCached
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:
            raise TypeError(f"{self._name} cannot be cached. Pass its large global array as an argument.")
        code = dumps(result._reduce())
        file = self._folders[0] / self._file_name(signature, result.target_context)
        draft = file.with_suffix(f".{secrets.token_hex(8)}")
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(hashlib.sha256(code).digest() + code)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)

    def _file_name(self, signature: Any, context: Any) -> str:
        identity = signature, context.codegen().magic_tuple(), numba.__version__, sys.implementation.cache_tag
        return f"{self._name}.{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}.code"


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _environment if name == _rebuild_env.__name__ else super().find_class(module, name)


def _environment(module: str, constants: list[object], name: str) -> Any:
    """numba would import the source of each NumPy function that the code uses, for globals that it never reads."""
    return _rebuild_env("numba" if module.startswith("numba.np.") else module, constants, name)
