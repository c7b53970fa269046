"""Samples of more than 8 bits.

Instruments write 10, 12 or 14 bits into a 16-bit file and do not say so. Such data is stretched, or it would be
black. A picture that is merely dark must stay dark, and is known by its colour profile or by its samples.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops
from PIL.ImageFile import ImageFile

from features.decode.colour_spaces import srgb_encoded

SAMPLES_AT_ONCE = 2**18
DEEP_GREY = ("I;16", "I;16L", "I;16B", "I;16N", "I", "F")
FULL_WHITE = 2**16 - 1
WHITE_LEVELS = (2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, FULL_WHITE)
DEEPEST_COLOUR_DATA = 2**12 - 1
"""Instruments that write 14 bits see no colour, so a colour picture above this level is a dark one of 16 bits."""
OTHER_BYTE = {"RGB;16B": "RGB;16L", "RGB;16L": "RGB;16B", "RGB;16N": "RGB;16B"}


def sample_range(
    parts: Iterable[Image.Image | NDArray[Any]], *, is_colour: bool = False
) -> tuple[float, float]:
    """The samples that stand for black and white in a deep picture, given its tiles or its channels."""
    low = high = 0.0
    is_widened = is_integer = True
    for part in parts:
        samples = np.nan_to_num(np.asarray(part), posinf=0, neginf=0)
        low, high = min(low, float(samples.min())), max(high, float(samples.max()))
        is_integer = samples.dtype.kind != "f"
        is_widened = is_widened and is_integer and _is_widened(samples)
    if is_widened or (is_colour and is_integer and high > DEEPEST_COLOUR_DATA):
        return low, max(high, FULL_WHITE)
    return low, white_level(high)


def _is_widened(samples: NDArray[Any]) -> bool:
    """Whether the samples were 8-bit ones, each followed by itself or by a zero byte."""
    return samples.itemsize > 1 and not ((samples % 257).any() and (samples % 256).any())


def white_level(brightest: float) -> float:
    """1 for unit floats, else the top of the least usual depth that fits, else the sample itself."""
    if brightest <= 1:
        return 1
    return next((level for level in WHITE_LEVELS if level // 4 < brightest <= level), brightest)


def eight_bit_band(samples: NDArray[Any], black: float, white: float, is_linear: bool = False) -> Image.Image:
    """One channel (rows, columns) as mode L. Linear light is given sRGB's curve before it is rounded."""
    if samples.dtype == np.uint8 and (black, white) == (0, 255) and not is_linear:
        return Image.fromarray(samples)
    band = np.empty(samples.shape, np.uint8)
    rows = max(1, SAMPLES_AT_ONCE // samples.shape[1])
    for top in range(0, len(samples), rows):
        part = np.nan_to_num(samples[top : top + rows], posinf=white, neginf=black).astype(np.float64)
        levels = ((part - black) * (255 / (white - black))).clip(0, 255)
        band[top : top + rows] = srgb_encoded(levels / 255) if is_linear else np.rint(levels)
    return Image.fromarray(band)


def eight_bit_grey(tile: Image.Image, black: float, white: float) -> Image.Image:
    """Deep grey as mode L, or LA if one value is marked transparent."""
    samples = np.asarray(tile)
    grey = eight_bit_band(samples, black, white)
    if "transparency" in tile.info:
        grey.putalpha(Image.fromarray(samples != tile.info["transparency"]))
    return grey


def is_deep_colour(file: ImageFile) -> bool:
    """Whether a file, not yet decoded, holds 16-bit RGB, of which Pillow keeps only the high bytes."""
    return any(_raw_mode(tile.args) in OTHER_BYTE for tile in file.tile[:1])


def full_range(high: Image.Image, again: ImageFile) -> Image.Image:
    """16-bit RGB as 8-bit. If the high bytes are nearly empty, the file is read again for the low ones."""
    top = max(level % 256 for level, count in enumerate(high.histogram()) if count)
    if 256 * top > DEEPEST_COLOUR_DATA:
        return high
    for n, tile in enumerate(again.tile):
        other = OTHER_BYTE[_raw_mode(tile.args)]
        again.tile[n] = tile._replace(args=(other, *tile.args[1:]) if isinstance(tile.args, tuple) else other)
    is_widened = not (again.getbbox() and ImageChops.difference(again, high).getbbox())
    if is_widened:
        return high
    gain = 255 / white_level(256 * top + 255)
    low = again.point(lambda level: level * gain)
    again.close()
    return ImageChops.add(high.point(lambda level: min(256 * level * gain, 255)), low)


def _raw_mode(arguments: object) -> str:
    return str(arguments[0] if isinstance(arguments, tuple) else arguments)
