"""Edits that leave a picture a copy, and changes that make it another picture."""

from collections.abc import Callable

from PIL import Image, ImageEnhance, ImageOps

from tests.support.copies import jpeg, scaled, trimmed, with_a_part_moved, written_on
from tests.support.pictures import encode

Edit = Callable[[Image.Image], bytes]


def watermarked(photo: Image.Image, opacity: int, size: int) -> bytes:
    middle = photo.resize(
        (1, 1), box=(photo.width * 0.4, photo.height * 0.5, photo.width * 0.6, photo.height * 0.6)
    )
    ink = (0, 0, 0) if sum(middle.getpixel((0, 0))) > 384 else (255, 255, 255)
    return jpeg(written_on(photo, "Studio", size=max(photo.width // size, 10), ink=(*ink, opacity)))


def captioned(photo: Image.Image) -> bytes:
    band = max(photo.height // 12, 14)
    top = (photo.height + 0.15 * band) / (photo.height + band)
    return jpeg(written_on(ImageOps.expand(photo, (0, 0, 0, band)), "At the lake", (0.1, top), band * 0.6))


COPIES: dict[str, Edit] = {
    "half size": lambda photo: jpeg(photo.reduce(2)),
    "160 pixels wide": lambda photo: jpeg(scaled(photo, 160 / photo.width)),
    "JPEG quality 20": lambda photo: jpeg(photo, 20),
    "WebP quality 50": lambda photo: encode(photo.reduce(1 + photo.width // 1500), "WEBP", quality=50),
    "20% brighter": lambda photo: jpeg(ImageEnhance.Brightness(photo).enhance(1.2)),
    "40% brighter": lambda photo: jpeg(ImageEnhance.Brightness(photo).enhance(1.4)),
    "2% off each side": lambda photo: jpeg(trimmed(photo, 0.02, 0.02, 0.02, 0.02)),
    "5% off each side": lambda photo: jpeg(trimmed(photo, 0.05, 0.05, 0.05, 0.05)),
    "5% off the right": lambda photo: jpeg(trimmed(photo, 0, 0, 0.05, 0)),
    "5% off two sides": lambda photo: jpeg(trimmed(photo, 0.05, 0, 0, 0.05)),
    "mirrored": lambda photo: jpeg(ImageOps.mirror(photo)),
    "turned": lambda photo: jpeg(photo.rotate(90, expand=True)),
    "letterboxed": lambda photo: jpeg(ImageOps.pad(photo, (photo.width, photo.height * 4 // 3))),
    "white border": lambda photo: jpeg(ImageOps.expand(photo, photo.width // 20, "white")),
    "mirrored, bordered and small": lambda photo: jpeg(
        scaled(ImageOps.expand(ImageOps.mirror(photo), photo.width // 20, "black"), 0.5), 60
    ),
}
OTHER_PICTURES: dict[str, Edit] = {
    "a small signature": lambda photo: watermarked(photo, 255, 40),
    "a faint watermark": lambda photo: watermarked(photo, 60, 10),
    "a caption below": captioned,
    "a part has moved": lambda photo: jpeg(with_a_part_moved(photo)),
    "tilted by a degree": lambda photo: jpeg(trimmed(photo.rotate(1, Image.BICUBIC), 0.02, 0.02, 0.02, 0.02)),
}
