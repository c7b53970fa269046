"""The one way that a loop over rows is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise, but NaN, which marks a missing feature, stays NaN.
_compile = numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})


def compiled(kernel: Kernel) -> Kernel:
    return cast(Kernel, _compile(kernel))
