"""Stored values rest on decoding, so a file may decode differently only under a new READING.

To record the numbers of a new READING: python -m tests.features.decode.test_reading
"""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from features.decode import READING, Region, decode
from tests.features.decode import sample_files as files
from tests.features.decode.sample_files import encode

STORED = Path(__file__).with_name("readings.json")


def textured(width=96, height=64):
    """Fine stripes make any change in resampling show."""
    y, x = np.mgrid[:height, :width]
    stripes = (x * x // 64 + 3 * y) % 11 * 6
    return Image.fromarray(
        (np.asarray(files.scene(width, height)) * 0.75 + stripes[..., None]).astype(np.uint8)
    )


def turned(image):
    exif = Image.Exif()
    exif[274] = 6
    return encode(image, "JPEG", exif=exif)


def transparent(image):
    return Image.merge("RGBA", [*image.split(), image.getchannel("G")])


def deep(image):
    return np.asarray(image, np.uint16) * 16


FILES = {
    "JPEG, turned": lambda: turned(textured()),
    "JPEG at a half": lambda: encode(textured(900, 40), "JPEG"),
    "JPEG by block means": lambda: encode(textured(3200, 64), "JPEG"),
    "JPEG, progressive": lambda: encode(textured(3200, 64), "JPEG", progressive=True),
    "JPEG, CMYK": lambda: encode(textured().convert("CMYK"), "JPEG"),
    "PNG, reduced": lambda: encode(textured(1700, 40)),
    "PNG, transparent": lambda: encode(transparent(textured(1100, 40))),
    "PNG, Display P3": lambda: encode(textured(), icc_profile=files.profile_with(files.DISPLAY_P3)),
    "PNG, PQ": lambda: files.with_codes(files.hdr(textured(), 16, gain=2), "PNG", 9, 16),
    "PNG, HLG": lambda: files.with_codes(files.hdr(textured(), 18), "PNG", 9, 18),
    "GIF, blank first": lambda: files.animation([Image.new("L", (96, 64)), textured().convert("L")], "GIF"),
    "WebP": lambda: encode(textured(), "WEBP", lossless=True),
    "BMP": lambda: encode(textured(), "BMP"),
    "TIFF, 12-bit grey": lambda: files.tiff(deep(textured().convert("L"))),
    "TIFF, 12-bit colour": lambda: files.tiff(deep(textured())),
    "TIFF, planes": lambda: files.tiff(deep(textured()).transpose(2, 0, 1), photometric="rgb"),
    "AVIF": lambda: encode(textured(), "AVIF", quality=100, subsampling="4:4:4", speed=10),
    "HEIC": lambda: encode(textured(), "HEIF", quality=-1, chroma=444),
    "JPEG XL": lambda: files.jpeg_xl(textured()),
    "JPEG 2000": lambda: encode(textured(900, 40), "JPEG2000"),
    "PSD": lambda: files.psd(textured(), packed=True),
    "RAW, preview": lambda: files.raw(textured(128, 96), preview=textured(96, 72)),
    "RAW, developed": lambda: files.raw(textured(800, 64)),
}


def summary(rgb):
    """The size, each channel's mean in two corners, and the mean step between neighbours."""
    rows, columns, _ = rgb.shape
    levels = rgb.astype(float)
    corners = levels[: rows // 2, : columns // 2], levels[rows // 2 :, columns // 2 :]
    means = [mean for corner in corners for mean in corner.mean(axis=(0, 1))]
    steps = [np.abs(np.diff(levels, axis=axis)).mean() for axis in (0, 1)]
    return [rows, columns, *(round(float(number), 2) for number in means + steps)]


def numbers(data):
    whole = decode(data)
    pictures = whole, decode(data, side=whole.width // 3), decode(data, Region(0.1, 0.2, 0.6, 0.7))
    return [number for picture in pictures for number in summary(picture.rgb)]


@pytest.mark.parametrize("name", FILES)
def test_decoding_changes_only_with_the_reading(name):
    stored = json.loads(STORED.read_text())[READING][name]
    # The tolerance is for floating point, which rounds an odd pixel differently on other processors.
    assert numbers(FILES[name]()) == pytest.approx(stored, abs=0.1), (
        "Give READING a new value, and record it."
    )


if __name__ == "__main__":
    recorded = json.loads(STORED.read_text()).get(READING, {})  # These are never recorded again.
    rows = [f'"{name}": {recorded.get(name) or numbers(build())}' for name, build in FILES.items()]
    STORED.write_text(f'{{"{READING}": {{\n  ' + ",\n  ".join(rows) + "\n}}\n")
