"""From a file to its picture: read, cut, reduce, convert to sRGB, and turn upright."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from features.decode import tones
from features.decode.errors import refusing, require_pixel_limit
from features.decode.formats import Format, identify
from features.decode.geometry import WHOLE, Region, fitted, pixel_box
from features.decode.readers.reader import Reader
from features.decode.reduction import reduced
from features.frame import WORKING_SIDE

REDUCED_SIDE = 512
"""Larger pictures are reduced by a whole factor, to a longer side of between this and twice this."""
FIXED_MEMORY = 64 * 2**20
"""Covers one tile in every mode it passes through, the reduced picture and the codec's tables."""


@dataclass(frozen=True)
class Picture:
    rgb: NDArray[np.uint8]
    """Upright sRGB pixels (rows, columns, 3), reduced from large files but never enlarged."""
    width: int
    height: int
    """The whole file's size as displayed."""
    media_type: str


def decode(data: bytes, region: Region | None = None, side: int | None = None) -> Picture:
    """The picture in a file, or a region of it. Raises ImageError and nothing else.

    A larger picture is reduced to a longer side of exactly `side` pixels. Without `side`, it is reduced to
    whichever size is quickest to reach and still enough for the working image.
    """
    format = identify(data)
    with refusing(format.name):
        reader = _open(data, format)
        image = reader.load(_spare_resolution(reader, region, side))
        stored = reader.orientation.stored(region or WHOLE)
        small = reduced(image, pixel_box(stored, image.size), side or REDUCED_SIDE, reader.white)
        if side:
            size = fitted(pixel_box(stored, reader.size), side)
            if max(size) > max(small.size):  # The preview in a RAW file can be smaller than what is asked.
                size = small.size
            small = small.resize(size, Image.Resampling.HAMMING)
        shown = tones.displayed(small, reader.colours)
        if reader.orientation.turn is not None:
            shown = shown.transpose(reader.orientation.turn)
        width, height = reader.orientation.turned(reader.size)
        return Picture(np.asarray(shown), width, height, format.media_type)


def memory_needed(data: bytes, region: Region | None = None, side: int | None = None) -> int:
    """An upper estimate of the bytes that `decode` allocates, from the header alone. Raises ImageError."""
    format = identify(data)
    with refusing(format.name):
        reader = _open(data, format)
        width, height = reader.size
        pixels = reader.memory_needed(_spare_resolution(reader, region, side))
        row_buffers = 256 * width + 32 * height
        # Before it is resized, the picture can be twice as wide and high as was asked.
        result = 16 * min((2 * side) ** 2, width * height) if side else 0
        return FIXED_MEMORY + 3 * len(data) + pixels + row_buffers + result


def has_more_frames(data: bytes) -> bool:
    """Whether a file holds more than the one picture that `decode` returns. Raises ImageError."""
    format = identify(data)
    with refusing(format.name):
        return _open(data, format).has_frames()


def _open(data: bytes, format: Format) -> Reader:
    reader = format.reader(data)
    require_pixel_limit(reader.pixels_held())
    return reader


def _spare_resolution(reader: Reader, region: Region | None, side: int | None) -> float:
    """How many times larger the region is than `side`, or else than the working image."""
    width, height = reader.orientation.turned(reader.size)
    region = region or WHOLE
    return max(region.width * width, region.height * height) / (side or WORKING_SIDE)
