"""Image files to pixels, as a viewer would show them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image
from PIL.Image import Transpose
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile

from features.decode import depths, jpeg, tones
from features.decode.formats import (
    DamagedImage,
    Format,
    ImageError,
    ImageTooLarge,
    UnsupportedImage,
    identify,
    is_raw,
    pixels_held,
    read_header,
    refusing,
)
from features.frame import WORKING_SIDE

__all__ = [
    "READING",
    "DamagedImage",
    "ImageError",
    "ImageTooLarge",
    "Picture",
    "Region",
    "UnsupportedImage",
    "decode",
    "identify",
    "is_raw",
    "memory_needed",
]

READING = "2"
"""Changes whenever some file is decoded differently, so that stored images are read again."""

REDUCED_SIDE = 512
"""Larger pictures are reduced by a whole factor, to a longer side of between this and twice this."""
TILE_SIDE = 512
FIXED_MEMORY = 64 * 2**20
"""Covers one tile in every mode it passes through, the reduced picture and the codec's tables."""

Box = tuple[int, int, int, int]


class Region(NamedTuple):
    """A box, in fractions of the displayed picture."""

    x: float
    y: float
    width: float
    height: float


class Orientation(NamedTuple):
    """`turn` makes stored pixels upright. The flags say what it does: mirror, then swap the axes."""

    turn: Transpose | None = None
    mirrors_x: bool = False
    mirrors_y: bool = False
    swaps_axes: bool = False


WHOLE = Region(0, 0, 1, 1)
EXIF_ORIENTATIONS = {
    2: Orientation(Transpose.FLIP_LEFT_RIGHT, True, False, False),
    3: Orientation(Transpose.ROTATE_180, True, True, False),
    4: Orientation(Transpose.FLIP_TOP_BOTTOM, False, True, False),
    5: Orientation(Transpose.TRANSPOSE, False, False, True),
    6: Orientation(Transpose.ROTATE_270, False, True, True),
    7: Orientation(Transpose.TRANSVERSE, True, True, True),
    8: Orientation(Transpose.ROTATE_90, True, False, True),
}


@dataclass(frozen=True)
class Picture:
    rgb: NDArray[np.uint8]
    """Upright sRGB pixels (rows, columns, 3), reduced from large files but never enlarged."""
    width: int
    height: int
    """The whole file's size as displayed."""
    media_type: str


def decode(data: bytes, region: Region | None = None, side: int | None = None) -> Picture:
    """The first frame of a file, or a region of it. Raises ImageError and nothing else.

    A larger picture is reduced to a longer side of exactly `side` pixels. Without `side`, it is reduced to
    whichever size is quickest to reach and still enough for the working image.
    """
    format = identify(data)
    with refusing(format):
        file = read_header(data, format)
        # All but a JPEG are decoded first, because a TIFF then turns itself and a PNG may end with its EXIF.
        image = file if isinstance(file, JpegImageFile) else _loaded(file, data, format)
        orientation = _orientation(file)
        width, height = file.size[::-1] if orientation.swaps_axes else file.size
        stored = _stored_region(region or WHOLE, orientation)
        full_box = _box(stored, file.size)
        if isinstance(file, JpegImageFile):
            image = jpeg.load(file, data, _spare_resolution(file, stored, side))
        small = _reduced(image, _box(stored, image.size), side or REDUCED_SIDE)
        if side:
            small = small.resize(_fitted(full_box, side), Image.Resampling.HAMMING)
        small = tones.displayed(small, file.info.get("icc_profile"))
        upright = small if orientation.turn is None else small.transpose(orientation.turn)
        return Picture(np.asarray(upright), width, height, format.media_type)


def memory_needed(data: bytes, region: Region | None = None, side: int | None = None) -> int:
    """An upper estimate of the bytes that `decode` allocates, from the header alone. Raises ImageError."""
    format = identify(data)
    with refusing(format):
        file = read_header(data, format)
        if isinstance(file, JpegImageFile):
            stored = _stored_region(region or WHOLE, _orientation(file))
            pixels = jpeg.memory_needed(file, data, _spare_resolution(file, stored, side))
        else:
            depth = 1 if file.mode in ("1", "L", "P") else 4
            pixels = pixels_held(file) * depth * (format.copies + 3 * depths.is_deep_colour(file))
        row_buffers = 256 * file.width + 32 * file.height
        result = 16 * min((2 * (side or 0)) ** 2, file.width * file.height)
        return FIXED_MEMORY + 3 * len(data) + pixels + row_buffers + result


def _loaded(file: ImageFile, data: bytes, format: Format) -> Image.Image:
    is_deep_colour = depths.is_deep_colour(file)
    file.load()
    return depths.full_range(file, read_header(data, format)) if is_deep_colour else file


def _orientation(image: Image.Image) -> Orientation:
    try:
        return EXIF_ORIENTATIONS[image.getexif()[ExifTags.Base.Orientation]]
    except Exception:  # absent, or junk of any kind: the picture is still good
        return Orientation()


def _stored_region(region: Region, orientation: Orientation) -> Region:
    x, y, width, height = region
    if orientation.swaps_axes:
        x, y, width, height = y, x, height, width
    return Region(
        1 - x - width if orientation.mirrors_x else x,
        1 - y - height if orientation.mirrors_y else y,
        width,
        height,
    )


def _box(region: Region, size: tuple[int, int]) -> Box:
    """The region in pixels: inside the picture, and never empty."""

    def span(start: float, length: float, side: int) -> tuple[int, int]:
        first = min(max(round(start * side), 0), side - 1)
        return first, min(max(round((start + length) * side), first + 1), side)

    left, right = span(region.x, region.width, size[0])
    top, bottom = span(region.y, region.height, size[1])
    return left, top, right, bottom


def _spare_resolution(image: Image.Image, region: Region, side: int | None) -> float:
    """How many times larger the region is than `side`, or else than the working image."""
    return max(region.width * image.width, region.height * image.height) / (side or WORKING_SIDE)


def _fitted(box: Box, side: int) -> tuple[int, int]:
    """The box's size, scaled down if need be to a longer side of `side`."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    scale = min(1, side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _tiles(box: Box, side: int) -> Iterator[Box]:
    left, top, right, bottom = box
    for y in range(top, bottom, side):
        for x in range(left, right, side):
            yield x, y, min(x + side, right), min(y + side, bottom)


def _reduced(image: Image.Image, box: Box, least_side: int) -> Image.Image:
    """The box averaged down, in a blendable mode. Tile by tile, so that no full-size copy is made."""
    left, top, right, bottom = box
    factor = max(1, max(right - left, bottom - top) // least_side)
    if image.mode in ("L", "RGB", "CMYK") and not image.has_transparency_data:
        return image.reduce(factor, box)
    side = factor * math.ceil(TILE_SIDE / factor)
    deep = image.mode in depths.DEEP_GREY
    levels = deep and depths.sample_range(map(image.crop, _tiles((0, 0, *image.size), side)))
    small = None
    for tile in _tiles(box, side):
        part = image.crop(tile)
        part = tones.blendable(depths.eight_bit(part, *levels) if levels else part).reduce(factor)
        if small is None:
            size = math.ceil((right - left) / factor), math.ceil((bottom - top) / factor)
            small = Image.new(part.mode, size)
        small.paste(part, ((tile[0] - left) // factor, (tile[1] - top) // factor))
    assert small is not None
    return small
