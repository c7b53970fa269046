"""Reads the DC coefficient of each block of a JPEG scan (ITU-T T.81, annexes C, F and G).

The other 63 coefficients are never decoded. A table tells how many bits and coefficients the next several
codes cover, and they are stepped over at once.
"""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from features.compiled import compiled

Bytes = NDArray[np.uint8]
Table = NDArray[np.uint16]

PEEK = 11
"""Bits that index a quick table, which should stay in the first-level cache."""
PADDING = 512
"""More bytes than one block can take, so that the end of the stream is checked once a block."""
ENDS_BLOCK = 1 << 6
SIXTEEN_ZEROS = 0xF0


def empty_tables() -> tuple[Table, Table]:
    """The full and the quick tables, by place. See `fill_tables`."""
    quick = np.zeros((8, 1 << PEEK), np.uint16)
    quick[4:] = 64 << 8
    return np.zeros((8, 1 << 16), np.uint16), quick


@compiled
def fill_tables(definition: Bytes, full: Table, quick: Table, is_ac: bool) -> None:
    """Index one Huffman table by the bits that come next in a stream.

    `full` holds symbol << 8 | code length, or 0 where no code fits. So does `quick` for a DC table. For an
    AC table, `quick` holds coefficients << 8 | ENDS_BLOCK | bits, over all the codes that fit in PEEK bits.
    If none does, it claims 64 coefficients, which no block has room for.
    """
    start, symbol = 0, 16
    for length in range(1, 17):
        for _ in range(definition[length - 1]):
            span = 1 << 16 - length
            full[start : start + span] = definition[symbol] << 8 | length
            start, symbol = start + span, symbol + 1
    full[start:] = 0
    for peek in range(1 << PEEK):
        bits = coefficients = ending = 0
        while bits < PEEK and not ending and coefficients < 64:
            entry = full[peek << 16 - PEEK + bits & 0xFFFF]
            length, symbol = entry & 0xFF, entry >> 8
            if length == 0 or bits + length > PEEK:
                break
            bits += length + (symbol & 15)
            if symbol & 15 or symbol == SIXTEEN_ZEROS:
                coefficients += (symbol >> 4) + 1
            else:
                ending = ENDS_BLOCK
        if is_ac:
            quick[peek] = (coefficients if bits else 64) << 8 | ending | bits
        else:
            quick[peek] = full[peek << 16 - PEEK] if bits else 0


@compiled
def _word(stream: Bytes, at: int) -> uint64:
    """Eight bytes, the first of them highest. This compiles to a single load."""
    word = uint64(0)
    for n in range(8):
        word = word << uint64(8) | uint64(stream[uint64(at) + uint64(n)])
    return word


@compiled
def unstuffed(data: Bytes) -> Bytes:
    """A scan's bytes up to the next marker that is not a restart, less stuffing, and then PADDING zeros."""
    stream = np.empty(len(data) + PADDING, np.uint8)
    at = size = 0
    while at < len(data):
        if at + 8 <= len(data):
            word = _word(data, at)
            if not (~word - uint64(0x0101010101010101)) & word & uint64(0x8080808080808080):  # no 0xFF
                for n in range(8):
                    stream[uint64(size) + uint64(n)] = word >> uint64(56 - 8 * n)
                at, size = at + 8, size + 8
                continue
        while at < len(data) and data[at] != 0xFF:
            stream[size] = data[at]
            at, size = at + 1, size + 1
        if at + 1 >= len(data) or (data[at + 1] and data[at + 1] & 0xF8 != 0xD0):
            break
        stream[size] = 0xFF
        at, size = at + (1 if data[at + 1] else 2), size + 1
    stream[size : size + PADDING] = 0
    return stream[: size + PADDING]


@compiled
def _past_coefficients(stream: Bytes, position: int, full: Table, quick: Table, table: uint64) -> int:
    """The bit position after one block's AC coefficients, or -1 at a code that is not in the table."""
    coefficient = 1
    while True:
        window = _word(stream, position >> 3) << uint64(position & 7)
        limit = position + 57 - PEEK
        while position <= limit:
            entry = quick[table, window >> uint64(64 - PEEK)]
            if coefficient + (entry >> 8) >= 64:
                break
            window <<= uint64(entry & 63)
            position += entry & 63
            coefficient += entry >> 8
            if entry & ENDS_BLOCK:
                return int(position)
        else:
            continue
        # A long code, or one near the last coefficient, after which a block ends with no code to say so.
        entry = full[table, _word(stream, position >> 3) << uint64(position & 7) >> uint64(48)]
        symbol = entry >> 8
        position += (entry & 0xFF) + (symbol & 15)
        coefficient += (symbol >> 4) + 1
        if entry == 0:
            return -1
        if coefficient >= 64 or not (symbol & 15 or symbol == SIXTEEN_ZEROS):
            return int(position)


@compiled
def read_scan(
    stream: Bytes,
    tables: tuple[Table, Table],
    blocks: NDArray[np.int64],
    units: tuple[int, int],
    restart_interval: int,
    has_ac: bool,
    approximation: int,
    planes: NDArray[np.int16],
) -> bool:
    """Write a scan's DC coefficients into `planes` (component, row, column). False if it is damaged.

    `units` counts the rows and columns of coded units. `blocks` has a row for each block of a unit: its
    component, that component's blocks per unit down and across, its own row and column, and the places of its
    DC and AC tables. `approximation` is the last byte of the scan's header.
    """
    full, quick = tables
    refines, shift = approximation >> 4, approximation & 15
    end = 8 * (len(stream) - PADDING)
    previous = np.zeros(len(planes), np.int64)
    position, until_restart = 0, restart_interval or -1
    for row in range(units[0]):
        for column in range(units[1]):
            if until_restart == 0:
                marker = (position + 7) >> 3
                if stream[marker] != 0xFF or stream[marker + 1] & 0xF8 != 0xD0:
                    return False
                position, until_restart = 8 * marker + 16, restart_interval
                previous[:] = 0
            until_restart -= 1
            for n in range(len(blocks)):
                component, dc, ac = uint64(blocks[n, 0]), uint64(blocks[n, 5]), uint64(blocks[n, 6])
                y, x = uint64(row * blocks[n, 1] + blocks[n, 3]), uint64(column * blocks[n, 2] + blocks[n, 4])
                window = _word(stream, position >> 3) << uint64(position & 7)
                if refines:
                    planes[component, y, x] |= np.int64(window >> uint64(63)) << shift
                    position += 1
                else:
                    entry = quick[dc, window >> uint64(64 - PEEK)] or full[dc, window >> uint64(48)]
                    if entry == 0:
                        return False
                    length, size = entry & 0xFF, entry >> 8 & 15
                    value = np.int64(window << uint64(length) >> uint64(48)) >> 16 - size
                    previous[component] += value - ((2 * value >> size) ^ 1) * ((1 << size) - 1)
                    planes[component, y, x] = previous[component] << shift
                    position += length + size
                    if has_ac:
                        position = _past_coefficients(stream, position, full, quick, ac)
                if not 0 <= position <= end:
                    return False
    return True
