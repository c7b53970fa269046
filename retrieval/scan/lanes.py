"""The scan's innermost step, written as vector instructions for any processor.

As a plain loop it runs at half the speed, since the compiler must check at every block whether its arrays overlap.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from retrieval.metric import Floats

BLOCK = 64
"""Rows that are summed, and abandoned, together: one cache line of one component."""

_BYTES, _SINGLES, _WORD = (
    ir.VectorType(ir.IntType(8), BLOCK),
    ir.VectorType(ir.FloatType(), BLOCK),
    ir.IntType(32),
)
_FUSED = ("contract",)


def add_squares_plainly(
    sums: Floats,
    codes: NDArray[np.uint8],
    places: Sequence[int],
    gains: Sequence[float],
    offsets: Sequence[float],
    reach: float,
) -> bool:
    """Add some components' squares to a block's sums, and say whether any row is still within reach.

    This is the definition that the tests hold `add_squares` to.
    """
    for place, gain, offset in zip(places, gains, offsets, strict=True):
        sums[:BLOCK] += (codes[place : place + BLOCK] * np.float32(gain) - np.float32(offset)) ** 2
    return bool(np.any(sums[:BLOCK] <= reach))


@intrinsic  # type: ignore[untyped-decorator]
def add_squares(_: Any, sums: Any, codes: Any, places: Any, gains: Any, offsets: Any, reach: Any) -> Any:
    """Does what `add_squares_plainly` does, with `sums` and `codes` as addresses and the next three as tuples."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        def every_lane(number: Any) -> Any:
            first = builder.insert_element(_SINGLES(None), number, _WORD(0))
            return builder.shuffle_vector(first, first, ir.VectorType(_WORD, BLOCK)(None))

        sums, codes, *tuples, reach = arguments
        sums = builder.inttoptr(sums, _SINGLES.as_pointer())
        total = builder.load(sums, align=4)
        for place, gain, offset in zip(
            *(cgutils.unpack_tuple(builder, each) for each in tuples), strict=True
        ):
            line = builder.load(builder.inttoptr(builder.add(codes, place), _BYTES.as_pointer()), align=1)
            scaled = builder.fmul(builder.uitofp(line, _SINGLES), every_lane(gain), flags=_FUSED)
            gap = builder.fsub(scaled, every_lane(offset), flags=_FUSED)
            total = builder.fadd(total, builder.fmul(gap, gap, flags=_FUSED), flags=_FUSED)
        builder.store(total, sums, align=4)
        within = builder.bitcast(builder.fcmp_ordered("<=", total, every_lane(reach)), ir.IntType(BLOCK))
        return builder.icmp_unsigned("!=", within, within.type(0))

    return numba.boolean(numba.intp, numba.intp, places, gains, offsets, numba.float32), emit


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, address: Any) -> Any:
    """Ask the processor to start loading the cache line at an address."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        pointer = ir.IntType(8).as_pointer()
        signature = ir.FunctionType(ir.VoidType(), [pointer, _WORD, _WORD, _WORD])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        to_read, into_second_level, as_data = _WORD(0), _WORD(2), _WORD(1)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), to_read, into_second_level, as_data])

    return numba.void(numba.intp), emit
