"""Small pictures for people to look at, written from bare pixels so that no metadata leaks."""

import cv2

from features.descriptor import Pixels
from features.frame import Frame

JPEG_QUALITY = 70
PREVIEW_QUALITY = 88


def thumbnail(frame: Frame) -> bytes:
    """The working image as a JPEG, or the picture itself where that is smaller."""
    pixels = min(frame.rgb, frame.picture, key=lambda rgb: rgb.size)
    return _encode(".jpg", pixels, cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY)


def preview(rgb: Pixels) -> bytes:
    """RGB pixels (rows, columns, 3) as a JPEG that is good enough to fill a screen."""
    return _encode(".jpg", rgb, cv2.IMWRITE_JPEG_QUALITY, PREVIEW_QUALITY)


def png(pixels: Pixels) -> bytes:
    """RGB pixels (rows, columns, 3) as a PNG."""
    return _encode(".png", pixels)


def _encode(extension: str, rgb: Pixels, *options: int) -> bytes:
    _, encoded = cv2.imencode(extension, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), options)
    return encoded.tobytes()
