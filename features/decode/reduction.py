"""Averaging a picture of any mode down by a whole factor."""

import math
from collections.abc import Iterator

from PIL import Image

from features.decode import depths, tones
from features.decode.geometry import Box

TILE_SIDE = 512


def reduced(image: Image.Image, box: Box, least_side: int, white: int | None = None) -> Image.Image:
    """The box in a blendable mode, with a longer side of less than twice `least_side`.

    Modes that must be converted first are taken tile by tile, so that no full-size copy is made.
    Deep grey is judged by its samples, unless the level of `white` is given.
    """
    left, top, right, bottom = box
    factor = max(1, max(right - left, bottom - top) // least_side)
    if image.mode in ("L", "RGB", "CMYK") and not image.has_transparency_data:
        return image.reduce(factor, box)
    side = factor * math.ceil(TILE_SIDE / factor)
    levels = None
    if image.mode in depths.DEEP_GREY:
        tiles = map(image.crop, _tiles((0, 0, *image.size), side))
        levels = (0, white) if white else depths.sample_range(tiles)
    small = None
    for tile in _tiles(box, side):
        part = image.crop(tile)
        part = tones.blendable(depths.eight_bit_grey(part, *levels) if levels else part).reduce(factor)
        if small is None:
            size = math.ceil((right - left) / factor), math.ceil((bottom - top) / factor)
            small = Image.new(part.mode, size)
        small.paste(part, ((tile[0] - left) // factor, (tile[1] - top) // factor))
    assert small is not None
    return small


def _tiles(box: Box, side: int) -> Iterator[Box]:
    left, top, right, bottom = box
    for y in range(top, bottom, side):
        for x in range(left, right, side):
            yield x, y, min(x + side, right), min(y + side, bottom)
