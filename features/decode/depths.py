"""Samples of more than 8 bits. Files seldom state their range, so it is judged from the samples."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageChops
from PIL.ImageFile import ImageFile

DEEP_GREY = ("I;16", "I;16L", "I;16B", "I;16N", "I", "F")
WHITE_LEVELS = (2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
OTHER_BYTE = {"RGB;16B": "RGB;16L", "RGB;16L": "RGB;16B", "RGB;16N": "RGB;16B"}


def sample_range(tiles: Iterable[Image.Image]) -> tuple[float, float]:
    """The samples that stand for black and white in a deep grey picture."""
    low = high = 0.0
    for tile in tiles:
        samples = np.nan_to_num(np.asarray(tile), posinf=0, neginf=0)
        low, high = min(low, float(samples.min())), max(high, float(samples.max()))
    return low, white_level(high)


def white_level(brightest: float) -> float:
    """1 for unit floats, else the top of the least usual depth that fits, else the sample itself."""
    if brightest <= 1:
        return 1
    return next((level for level in WHITE_LEVELS if level // 4 < brightest <= level), brightest)


def eight_bit(tile: Image.Image, black: float, white: float) -> Image.Image:
    """Deep grey as mode L, or LA if one value is marked transparent."""
    samples = np.asarray(tile)
    levels = np.nan_to_num(samples, posinf=white, neginf=black).astype(np.float64)
    grey = Image.fromarray(np.rint((levels - black) * (255 / (white - black))).astype(np.uint8))
    if "transparency" in tile.info:
        grey.putalpha(Image.fromarray(samples != tile.info["transparency"]))
    return grey


def is_deep_colour(file: ImageFile) -> bool:
    """Whether a file, not yet decoded, holds 16-bit RGB, of which Pillow keeps only the high bytes."""
    return any(_raw_mode(tile.args) in OTHER_BYTE for tile in file.tile[:1])


def full_range(high: Image.Image, again: ImageFile) -> Image.Image:
    """16-bit RGB as 8-bit. If the high bytes are nearly empty, the file is read again for the low ones."""
    top = max(level % 256 for level, count in enumerate(high.histogram()) if count)
    if top >= 64:
        return high
    for n, tile in enumerate(again.tile):
        other = OTHER_BYTE[_raw_mode(tile.args)]
        again.tile[n] = tile._replace(args=(other, *tile.args[1:]) if isinstance(tile.args, tuple) else other)
    gain = 255 / white_level(256 * top + 255)
    low = again.point(lambda level: level * gain)
    again.close()
    return ImageChops.add(high.point(lambda level: min(256 * level * gain, 255)), low)


def _raw_mode(arguments: object) -> str:
    return str(arguments[0] if isinstance(arguments, tuple) else arguments)
