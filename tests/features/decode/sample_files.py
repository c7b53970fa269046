"""Image files for the decoder's tests."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
from PIL import Image, ImageDraw


def scene(width=96, height=64):
    """Smooth, colourful, and unlike any of its turned or mirrored copies."""
    y, x = np.mgrid[:height, :width]
    channels = [255 * x / width, 255 * y / height, 128 + 100 * np.sin(7 * x / width + 3 * y / height)]
    image = Image.fromarray(np.dstack(channels).astype(np.uint8))
    ImageDraw.Draw(image).ellipse((width // 8, height // 8, width // 3, height // 2), (240, 240, 240))
    return image


def encode(image, format="PNG", **options):
    file = io.BytesIO()
    if format == "HEIF":
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.save(file, format, **options)
    return file.getvalue()


def png_declaring(width, height):
    """A tiny PNG whose header states another size."""
    data = encode(Image.new("1", (8, 8)))
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def difference(a, b):
    """The mean absolute difference of two pictures, in 8-bit levels."""
    a, b = np.asarray(a, float), np.asarray(b, float)
    assert a.shape == b.shape
    return np.abs(a - b).mean()
