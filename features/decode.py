"""Image files to pixels, as a viewer would show them."""

import io
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError


class ImageError(Exception):
    """A file that cannot be used. The message names the cause and the remedy."""


class UnsupportedImage(ImageError):
    pass


class DamagedImage(ImageError):
    pass


class ImageTooLarge(ImageError):
    pass


class Region(NamedTuple):
    """A box, in fractions of the displayed picture."""

    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Picture:
    rgb: NDArray[np.uint8]
    """Upright sRGB pixels (rows, columns, 3), reduced from large files but never enlarged."""
    width: int
    height: int
    """The whole file's size as displayed."""
    media_type: str


def memory_needed(data: bytes) -> int:
    """An upper estimate of the bytes that `decode` allocates, from the header alone."""
    with Image.open(io.BytesIO(data)) as image:
        return 8 * image.width * image.height


def decode(data: bytes, region: Region | None = None) -> Picture:
    try:
        with Image.open(io.BytesIO(data)) as image:
            upright = ImageOps.exif_transpose(image).convert("RGB")
            media_type = image.get_format_mimetype() or ""
    except UnidentifiedImageError:
        raise UnsupportedImage("This is not a supported image.") from None
    except OSError:
        raise DamagedImage("The image is damaged.") from None
    width, height = upright.size
    upright.thumbnail((768, 768))
    return Picture(np.asarray(upright), width, height, media_type)
