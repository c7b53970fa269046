"""JPEG 2000, decoded at the smallest of its stored resolutions that will do."""

import io
import math
import struct

from PIL import Image
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from features.decode.containers.boxes import find_box
from features.decode.readers.reader import Reader

START_OF_CODESTREAM = b"\xff\x4f\xff\x51"
CODING_STYLE = 0xFF52
BY_PROFILE = (b"\2", b"\3")
MAX_TILES = 2**16
BYTES_PER_TILE = 12_000
BYTES_PER_SAMPLE = 12
"""OpenJPEG's 32-bit samples and their code blocks, and Pillow's copies of them."""


class _ScalableFile(Jpeg2KImageFile):
    def halve(self, times: int) -> None:
        """Pillow's own `reduce` rounds sizes to the nearest, and fails where the format rounds them up."""
        self._size = math.ceil(self.width / 2**times), math.ceil(self.height / 2**times)
        (tile,) = self.tile
        assert isinstance(tile.args, tuple)
        codec, _, *others = tile.args
        self.tile = [tile._replace(extents=(0, 0, *self.size), args=(codec, times, *others))]


class Jpeg2000Reader(Reader):
    def __init__(self, data: bytes) -> None:
        self.file = _ScalableFile(io.BytesIO(data))
        self.size = self.file.size
        is_bare = data.startswith(START_OF_CODESTREAM)
        self.codestream = memoryview(data) if is_bare else find_box(data, b"jp2c")
        right, bottom, left, top = struct.unpack_from(">4I", self.codestream, 8)
        if (right - left, bottom - top) != self.size:
            raise ValueError("it states two sizes")
        self.most_halvings = 0 if left or top else _stored_halvings(self.codestream)
        colours = bytes(find_box(data, b"jp2h", b"colr"))
        if colours.startswith(BY_PROFILE):
            self.colours = colours[3:]

    def memory_needed(self, reduction: float) -> int:
        """OpenJPEG lists the code blocks of every resolution, whichever it decodes."""
        (components,) = struct.unpack_from(">H", self.codestream, 40)
        per_sample = 1 + BYTES_PER_SAMPLE / 4 ** self._halvings(reduction)
        tile_width, tile_height = struct.unpack_from(">2I", self.codestream, 24)
        tiles = math.ceil(self.size[0] / tile_width) * math.ceil(self.size[1] / tile_height)
        return int(components * (self.pixels_held() * per_sample + min(tiles, MAX_TILES) * BYTES_PER_TILE))

    def load(self, reduction: float) -> Image.Image:
        self.file.halve(self._halvings(reduction))
        self.file.load()
        return self.file

    def _halvings(self, reduction: float) -> int:
        return min(self.most_halvings, int(math.log2(max(reduction, 1))))


def _stored_halvings(codestream: memoryview) -> int:
    """The number of wavelet levels, from the main header (ITU-T T.800, A.6.1)."""
    start = 2
    while True:
        marker, length = struct.unpack_from(">2H", codestream, start)
        if marker == CODING_STYLE:
            return codestream[start + 9]
        start += 2 + length
