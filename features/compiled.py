"""The one way that a pixel loop is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(kernel: Kernel) -> Kernel:
    """Compile a serial kernel that releases the GIL, so that a thread pool runs it on every core."""
    return cast(Kernel, numba.njit(nogil=True, cache=True, error_model="numpy")(kernel))
