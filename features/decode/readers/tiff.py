"""TIFF. Pillow reads the usual kinds, and the rest are read from their bare samples."""

import ctypes
from contextlib import suppress

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.ImageFile import ImageFile
from PIL.TiffImagePlugin import TiffImageFile

from features.decode import depths
from features.decode.containers.tiff_tags import Directory, directory, numbers
from features.decode.readers.pillow import PillowReader
from features.decode.readers.reader import Reader
from features.decode.readers.tiff_samples import MODES, WHITE_IS_ZERO, SampleReader

UNCOMPRESSED, PLANAR = 1, 2
PLAIN_COMPRESSIONS = (UNCOMPRESSED, 5, 8, 32773, 32946, 50000)
"""LZW, Deflate, PackBits and Zstandard. Others hold pictures whose own sizes would go unchecked."""

# libtiff prints each error to stderr before Pillow raises it, and Pillow has no setting for that.
with suppress(AttributeError, OSError):
    ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(None)  # type: ignore[attr-defined]


def reader(data: bytes) -> Reader:
    tags = directory(data)
    compression = tags.get(Tag.Compression, UNCOMPRESSED)
    if tags.get(Tag.PhotometricInterpretation) not in MODES or compression not in PLAIN_COMPRESSIONS:
        return TiffReader(data)
    if not _pillow_misreads(tags):
        with suppress(SyntaxError):  # Pillow has no mode for some samples, such as colours in floats.
            return TiffReader(data)
    return SampleReader(data)


def _pillow_misreads(tags: Directory) -> bool:
    """It gets planes right only if they are compressed bytes, and shows deep WhiteIsZero as a negative."""
    is_deep = max(numbers(tags, Tag.BitsPerSample), default=1) > 8
    if tags.get(Tag.PlanarConfiguration) == PLANAR:
        return is_deep or tags.get(Tag.Compression, UNCOMPRESSED) == UNCOMPRESSED
    return is_deep and tags[Tag.PhotometricInterpretation] == WHITE_IS_ZERO


class TiffReader(PillowReader):
    """Pillow turns a TIFF upright itself, so its size and pixels count as stored that way."""

    plugin = TiffImageFile
    copies = 4
    file: TiffImageFile

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        if self.colours and self.file.tag_v2.get(Tag.BitsPerSample, (1,))[0] == 16:
            is_signed = self.file.mode == "I"
            self.white = None if is_signed else depths.FULL_WHITE

    def open(self) -> ImageFile:
        file = super().open()
        file.info.pop("xmp", None)  # Pillow would turn the picture by an orientation in there.
        return file

    def pixels_held(self) -> int:
        """The picture's area, or that of one tile where a file declares tiles larger than itself."""
        tags = self.file.tag_v2
        return max(super().pixels_held(), int(tags.get(Tag.TileWidth, 0)) * int(tags.get(Tag.TileLength, 0)))

    def load_frame(self) -> Image.Image:
        self.file.info.pop("xmp", None)  # Each page brings its own.
        return super().load_frame()
