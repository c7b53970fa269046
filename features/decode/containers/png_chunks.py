"""The chunks of a PNG file."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

SIGNATURE_SIZE = 8
MAX_INFLATED_SIZE = 16 * 2**20


class Chunk(NamedTuple):
    type: bytes
    whole: memoryview
    """The length, the type, the body and the checksum."""

    @property
    def body(self) -> bytes:
        return bytes(self.whole[8:-4])

    @property
    def is_intact(self) -> bool:
        return zlib.crc32(self.whole[4:-4]) == int.from_bytes(self.whole[-4:])


def chunks(data: bytes) -> Iterator[Chunk]:
    """Each chunk up to and with the end chunk. In a truncated file the last is cut short."""
    view, start = memoryview(data), SIGNATURE_SIZE
    while (type := data[start + 4 : start + 8]).isalpha():
        end = start + 12 + int.from_bytes(data[start : start + 4])
        yield Chunk(type, view[start:end])
        if type == b"IEND":
            return
        start = end


def inflated(compressed: bytes) -> bytes:
    """The start of a compressed profile or text, or nothing if it is damaged."""
    try:
        return zlib.decompressobj().decompress(compressed, MAX_INFLATED_SIZE)
    except zlib.error:
        return b""
