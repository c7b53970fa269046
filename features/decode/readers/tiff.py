"""TIFF. Pillow reads the usual kinds, and libtiff gives the bare samples of those that Pillow gets wrong."""

import ctypes
from contextlib import suppress

import numpy as np
from PIL import Image, ImageChops
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

from features.decode import depths
from features.decode.containers.tiff_tags import Directory, directory, numbers
from features.decode.geometry import EXIF_ORIENTATIONS, UPRIGHT, Size
from features.decode.readers.pillow import PillowReader
from features.decode.readers.reader import Reader

WHITE_IS_ZERO = 0
MODES = {WHITE_IS_ZERO: "L", 1: "L", 2: "RGB", 5: "CMYK"}
"""By photometric interpretation."""
UNCOMPRESSED, PLANAR = 1, 2
ALPHA_BANDS = {1: "a", 2: "A"}
"""By kind of extra sample. Pillow writes premultiplied alpha with a small letter."""

# libtiff prints each error to stderr before Pillow raises it, and Pillow has no setting for that.
with suppress(AttributeError, OSError):
    ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(None)  # type: ignore[attr-defined]


def reader(data: bytes) -> Reader:
    tags = directory(data)
    if tags.get(Tag.PhotometricInterpretation) not in MODES:
        return TiffReader(data)
    if not _pillow_misreads(tags):
        with suppress(SyntaxError):  # Pillow has no mode for some samples, such as colours in floats.
            return TiffReader(data)
    return SampleReader(data, tags)


def _pillow_misreads(tags: Directory) -> bool:
    """It takes uncompressed planes for plain bytes, and shows deep WhiteIsZero as a negative."""
    is_planar = tags.get(Tag.PlanarConfiguration) == PLANAR
    if is_planar and tags.get(Tag.Compression, UNCOMPRESSED) == UNCOMPRESSED:
        return True
    return tags[Tag.PhotometricInterpretation] == WHITE_IS_ZERO and _depth(tags) > 8


def _depth(tags: Directory) -> int:
    return max(numbers(tags, Tag.BitsPerSample), default=1)


def _pixels_held(tags: Directory, size: Size) -> int:
    """The picture's area, or that of one tile where a file declares tiles larger than itself."""
    return max(size[0] * size[1], int(tags.get(Tag.TileWidth, 0)) * int(tags.get(Tag.TileLength, 0)))


class TiffReader(PillowReader):
    """Pillow turns a TIFF upright itself, so its size and pixels count as stored that way."""

    plugin = TiffImageFile
    copies = 4
    file: TiffImageFile

    def open(self) -> TiffImageFile:
        file = super().open()
        assert isinstance(file, TiffImageFile)
        file.info.pop("xmp", None)  # Pillow would turn the picture by an orientation in there.
        return file

    def pixels_held(self) -> int:
        return _pixels_held(self.file.tag_v2, self.file.size)

    def load_frame(self) -> Image.Image:
        self.file.info.pop("xmp", None)  # Each page brings its own.
        return super().load_frame()


class SampleReader(Reader):
    """The first page, in grey, RGB or CMYK of any depth, with its channels interleaved or in planes."""

    def __init__(self, data: bytes, tags: Directory) -> None:
        self.data = data
        self.tags = tags
        self.size = int(tags[Tag.ImageWidth]), int(tags[Tag.ImageLength])
        self.channels = int(tags.get(Tag.SamplesPerPixel, 1))
        self.orientation = EXIF_ORIENTATIONS.get(tags.get(Tag.Orientation, 1), UPRIGHT)
        self.colours = tags.get(Tag.InterColorProfile)

    def pixels_held(self) -> int:
        """Layers, and channels past the usual few, count as further pixels."""
        layers = max([1, *numbers(self.tags, 32997), *numbers(self.tags, 32998)])  # ImageDepth and TileDepth
        return _pixels_held(self.tags, self.size) * layers * max(1, self.channels // 4)

    def memory_needed(self, reduction: float) -> int:
        sample_size = (_depth(self.tags) + 7) // 8
        return self.pixels_held() * (12 + 2 * min(self.channels, 7) * sample_size)

    def load(self, reduction: float) -> Image.Image:
        import imagecodecs

        width, height = self.size
        samples = imagecodecs.tiff_decode(self.data)
        if self.tags.get(Tag.PlanarConfiguration) == PLANAR:
            planes = samples.reshape(self.channels, height, width)
        else:
            planes = np.moveaxis(samples.reshape(height, width, self.channels), -1, 0)

        interpretation = self.tags[Tag.PhotometricInterpretation]
        mode = MODES[interpretation]
        full_scale = 1 if samples.dtype.kind == "f" else 2 ** _depth(self.tags) - 1
        is_range_known = _depth(self.tags) <= 8 or mode == "CMYK"
        levels = (0, full_scale) if is_range_known else depths.sample_range(planes[: len(mode)])
        bands = [depths.eight_bit_band(plane, *levels) for plane in planes[: len(mode)]]
        if interpretation == WHITE_IS_ZERO:
            bands = [ImageChops.invert(bands[0])]

        alpha = ALPHA_BANDS.get(next(iter(numbers(self.tags, Tag.ExtraSamples)), 0))
        if alpha is None or mode == "CMYK":
            return Image.merge(mode, bands)
        bands.append(depths.eight_bit_band(planes[len(mode)], 0, full_scale))
        return Image.merge(mode + alpha, bands).convert(mode + "A")
