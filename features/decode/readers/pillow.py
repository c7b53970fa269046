"""The reader for formats that Pillow decodes whole."""

import io
import itertools
from collections.abc import Iterator

from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.WebPImagePlugin import WebPImageFile

from features.decode import depths
from features.decode.frames import first_showing
from features.decode.geometry import exif_orientation
from features.decode.readers.reader import Reader

LARGEST_LATER_FRAME = 1.25
"""In multiples of the first frame's area. Scanned pages differ a little, and memory is reserved for that."""


class PillowReader(Reader):
    plugin: type[ImageFile]
    copies: int
    """The most memory that decoding takes, in multiples of the decoded picture."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.file = self.open()
        self.size = self.file.size
        self.orientation = exif_orientation(self.file.info.get("exif"))
        self.colours = self.file.info.get("icc_profile")

    def open(self) -> ImageFile:
        return self.plugin(io.BytesIO(self.data))

    def has_frames(self) -> bool:
        return getattr(self.file, "is_animated", False)

    def pixels_held(self) -> int:
        return self.file.width * self.file.height

    def memory_needed(self, reduction: float) -> int:
        copies = self.copies + 3 * depths.is_deep_colour(self.file)
        if self.has_frames():  # A later frame may be in colour, and the best one so far is kept beside it.
            return round(LARGEST_LATER_FRAME * self.pixels_held() * 4 * (copies + 3))
        bytes_per_pixel = 1 if self.file.mode in ("1", "L", "P") else 4
        return self.pixels_held() * bytes_per_pixel * copies

    def load(self, reduction: float) -> Image.Image:
        image = first_showing(self._frames()) if self.has_frames() else self.load_frame()
        self.size = image.size
        return image

    def load_frame(self) -> Image.Image:
        is_deep_colour = depths.is_deep_colour(self.file) and self.file.tell() == 0
        self.file.load()
        return depths.full_range(self.file, self.open()) if is_deep_colour and not self.white else self.file

    def _frames(self) -> Iterator[Image.Image]:
        most_pixels = LARGEST_LATER_FRAME * self.pixels_held()
        yield self.load_frame()
        for number in itertools.count(self.file.tell() + 1):
            try:
                self.file.seek(number)
            except EOFError:
                return
            if self.pixels_held() > most_pixels:
                return
            yield self.load_frame()


class BmpReader(PillowReader):
    plugin = BmpImageFile
    copies = 4


class GifReader(PillowReader):
    plugin = GifImageFile
    copies = 3


class WebPReader(PillowReader):
    plugin = WebPImageFile
    copies = 5
