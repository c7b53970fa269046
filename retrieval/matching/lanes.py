"""The innermost step of a search for keypoints, written as vector instructions for any processor."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32

_WORD = ir.IntType(32)
_WORDS = ir.VectorType(_WORD, LANES)


@intrinsic  # type: ignore[untyped-decorator]
def near_codes(_: Any, address: Any, code: Any, mask: Any, radius: Any) -> Any:
    """With `codes` as the 32-bit words at `address`, the number whose bit n, for n up to LANES, is

    ((codes[n] ^ code) & mask).bit_count() <= radius
    """

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        def every_lane(number: Any) -> Any:
            first = builder.insert_element(_WORDS(None), number, _WORD(0))
            return builder.shuffle_vector(first, first, _WORDS(None))

        address, *numbers = arguments
        code, mask, radius = map(every_lane, numbers)
        codes = builder.load(builder.inttoptr(address, _WORDS.as_pointer()), align=4)
        signature = ir.FunctionType(_WORDS, [_WORDS])
        count_bits = cgutils.get_or_insert_function(builder.module, signature, f"llvm.ctpop.v{LANES}i32")
        distances = builder.call(count_bits, [builder.and_(builder.xor(codes, code), mask)])
        near = builder.bitcast(builder.icmp_unsigned("<=", distances, radius), ir.IntType(LANES))
        return builder.zext(near, ir.IntType(64))

    return numba.int64(numba.intp, numba.uint32, numba.uint32, numba.uint32), emit


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_: Any, number: Any) -> Any:
    """The position of the lowest bit that is set."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return numba.int64(numba.int64), emit
