"""The sections of a Photoshop document, and the resources that Photoshop also puts in JPEG and TIFF files."""

from typing import NamedTuple

HEADER_SIZE = 26
IPTC, ICC_PROFILE, VERSION_INFO, EXIF, XMP = 1028, 1039, 1057, 1058, 1060


class Document(NamedTuple):
    palette: memoryview
    resources: dict[int, bytes]
    layers: memoryview
    merged_picture: memoryview
    length_size: int
    """The bytes in which the layers state their lengths: 4, or 8 in a large document (PSB)."""


def document(data: bytes) -> Document:
    length_size = 8 if data[5] == 2 else 4
    palette, rest = _section(memoryview(data)[HEADER_SIZE:], 4)
    resource_blocks, rest = _section(rest, 4)
    layers, rest = _section(rest, length_size)
    return Document(palette, resources(resource_blocks), layers, rest, length_size)


def resources(blocks: bytes | memoryview) -> dict[int, bytes]:
    """Each resource by its number. Names and bodies are padded to an even length."""
    found, rest = {}, memoryview(blocks)
    while len(rest) >= 12:
        number, name_size = int.from_bytes(rest[4:6]), 1 + rest[6]
        body, rest = _section(rest[6 + name_size + name_size % 2 :], 4)
        found[number] = bytes(body)
        rest = rest[len(body) % 2 :]
    return found


def _section(data: memoryview, length_size: int) -> tuple[memoryview, memoryview]:
    """A section that starts with its length, and what follows it."""
    end = length_size + int.from_bytes(data[:length_size])
    return data[length_size:end], data[end:]
