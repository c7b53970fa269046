"""Regions of a picture, and the eight ways in which it can be stored."""

from typing import NamedTuple

from PIL import ExifTags, Image
from PIL.Image import Transpose

Size = tuple[int, int]
"""Width and height."""
Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""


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

    def turned(self, size: Size) -> Size:
        return size[::-1] if self.swaps_axes else size

    def stored(self, region: Region) -> Region:
        """Where a region of the upright picture lies among the stored pixels."""
        x, y, width, height = region
        if self.swaps_axes:
            x, y, width, height = y, x, height, width
        return Region(
            1 - x - width if self.mirrors_x else x,
            1 - y - height if self.mirrors_y else y,
            width,
            height,
        )


WHOLE = Region(0, 0, 1, 1)
UPRIGHT = Orientation()
EXIF_ORIENTATIONS = {
    1: UPRIGHT,
    2: Orientation(Transpose.FLIP_LEFT_RIGHT, True, False, False),
    3: Orientation(Transpose.ROTATE_180, True, True, False),
    4: Orientation(Transpose.FLIP_TOP_BOTTOM, False, True, False),
    5: Orientation(Transpose.TRANSPOSE, False, False, True),
    6: Orientation(Transpose.ROTATE_270, False, True, True),
    7: Orientation(Transpose.TRANSVERSE, True, True, True),
    8: Orientation(Transpose.ROTATE_90, True, False, True),
}


def exif_orientation(block: bytes | None) -> Orientation:
    """What a block of EXIF states. Pillow's `getexif` would also look in XMP, which browsers do not."""
    try:
        exif = Image.Exif()
        exif.load(block or b"")
        return EXIF_ORIENTATIONS[exif[ExifTags.Base.Orientation]]
    except Exception:  # It is absent, or junk of any kind. The picture is still good.
        return UPRIGHT


def pixel_box(region: Region, size: Size) -> Box:
    """The region in pixels: inside the picture, and never empty."""

    def span(start: float, length: float, side: int) -> tuple[int, int]:
        first = min(max(round(start * side), 0), side - 1)
        return first, min(max(round((start + length) * side), first + 1), side)

    left, right = span(region.x, region.width, size[0])
    top, bottom = span(region.y, region.height, size[1])
    return left, top, right, bottom


def fitted(box: Box, side: int) -> Size:
    """The box's size, scaled down if need be to a longer side of `side`."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    scale = min(1, side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))
