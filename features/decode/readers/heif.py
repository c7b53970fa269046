"""AVIF and HEIC, which share a container and can state their colours by codes (`nclx`)."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress

from PIL.AvifImagePlugin import AvifImageFile
from pillow_heif.as_plugin import HeifImageFile

from features.decode import colour_spaces
from features.decode.containers.boxes import boxes, find_box
from features.decode.readers.pillow import PillowReader

VERSION_AND_FLAGS = 4


class AvifReader(PillowReader):
    plugin = AvifImageFile
    copies = 7

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.colours = self.colours or _stated_colours(data)


class HeicReader(PillowReader):
    plugin = HeifImageFile
    copies = 7

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        if not self.colours and (codes := self.file.info.get("nclx_profile")):
            self.colours = colour_spaces.from_codes(
                codes["color_primaries"], codes["transfer_characteristics"]
            )

    def has_frames(self) -> bool:
        """The file names its main picture, and any others are not frames that follow it."""
        return False


def _stated_colours(data: bytes) -> colour_spaces.ColourSpace | None:
    """The codes of an AVIF file, which Pillow does not report."""
    with suppress(IndexError, struct.error):
        for type, body in _main_properties(data):
            if type == b"colr" and bytes(body[:4]) == b"nclx":
                return colour_spaces.from_codes(*struct.unpack_from(">2H", body, 4))
    return None


def _main_properties(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """The properties of the main picture. A gain map beside it has colours of its own."""
    meta = find_box(data, b"meta")[VERSION_AND_FLAGS:]
    main_item = int.from_bytes(find_box(meta, b"pitm")[VERSION_AND_FLAGS:])
    properties = list(boxes(find_box(meta, b"iprp", b"ipco")))
    associations = io.BytesIO(find_box(meta, b"iprp", b"ipma"))
    version, flags, item_count = struct.unpack(">B2xBI", associations.read(8))
    id_size = 4 if version else 2
    place_size, place_mask = (2, 0x7FFF) if flags & 1 else (1, 0x7F)
    for _ in range(item_count):
        item = int.from_bytes(associations.read(id_size))
        for _ in range(associations.read(1)[0]):
            place = int.from_bytes(associations.read(place_size)) & place_mask
            if item == main_item and place:
                yield properties[place - 1]
