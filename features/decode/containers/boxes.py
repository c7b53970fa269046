"""The boxes of which AVIF, HEIC, CR3, JPEG XL and JPEG 2000 files are made (ISO/IEC 14496-12)."""

from collections.abc import Iterator

MAX_BOXES = 10_000


def boxes(data: bytes | memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """The type and body of each box. A box that runs past the end is cut short."""
    rest = memoryview(data)
    for _ in range(MAX_BOXES):
        size, header_size = int.from_bytes(rest[:4]), 8
        if size == 1:
            size, header_size = int.from_bytes(rest[8:16]), 16
        size = size or len(rest)
        if size < header_size:
            return
        yield bytes(rest[4:8]), rest[header_size:size]
        rest = rest[size:]


def find_box(data: bytes | memoryview, *path: bytes) -> memoryview:
    """The body of the first box along a path of types. It is empty if there is none."""
    body = memoryview(data)
    for wanted in path:
        body = next((child for type, child in boxes(body) if type == wanted), memoryview(b""))
    return body
