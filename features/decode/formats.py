"""Which files are images: recognition by content, limits, and the reasons for a refusal."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TILELENGTH, TILEWIDTH, TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile
from pillow_heif.as_plugin import HeifImageFile

MAX_PIXELS = 256_000_000
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow refuses at twice its setting


class ImageError(Exception):
    """A file that cannot be used. The message names the cause and the remedy."""

    def __init__(self, message: str, format: str | None = None) -> None:
        super().__init__(message)
        self.format = format
        """The name of the image format that was recognised, or None for a file that is no image."""


class UnsupportedImage(ImageError):
    pass


class DamagedImage(ImageError):
    pass


class ImageTooLarge(ImageError):
    pass


class Format(NamedTuple):
    name: str
    media_type: str
    signature: bytes
    """A pattern for the first bytes of a file."""
    reader: Callable[[IO[bytes]], ImageFile]
    copies: int
    """The most memory that decoding takes, in multiples of the decoded picture."""


FORMATS = (
    Format("JPEG", "image/jpeg", rb"\xff\xd8\xff", JpegImageFile, 1),
    Format("PNG", "image/png", rb"\x89PNG\r\n\x1a\n", PngImageFile, 1),
    Format("WebP", "image/webp", rb"RIFF....WEBP", WebPImageFile, 5),
    Format("GIF", "image/gif", rb"GIF8[79]a", GifImageFile, 3),
    Format("BMP", "image/bmp", rb"BM.{12}[\x0c-\x7c]\0\0\0", BmpImageFile, 4),
    Format("TIFF", "image/tiff", rb"II[*+]\0|MM\0[*+]", TiffImageFile, 4),
    Format("AVIF", "image/avif", rb"....ftyp(avi[fs]|(mif1|msf1)(....){1,8}avi[fs])", AvifImageFile, 7),
    Format("HEIC", "image/heic", rb"....ftyp(he[iv][cxms]|mif1|msf1)", HeifImageFile, 7),
)
OTHER_FILES = (
    (rb"\Z", "is empty"),
    (rb"%PDF", "is a PDF document"),
    (rb"%!PS", "is a PostScript document"),
    (rb"(?i)\W*<(!doctype html|html)", "is a web page"),
    (rb".*<svg", "is an SVG drawing"),
    (rb"....ftyp|\x1a\x45\xdf\xa3|RIFF....AVI", "is a video or another kind of media"),
    (rb"[^\0-\x08\x0e-\x1f]+\Z", "is text"),
)


def identify(data: bytes) -> Format:
    """The format that the content has, whatever the file is called."""
    head = data[:1024]
    for format in FORMATS:
        if re.match(format.signature, head, re.DOTALL):
            return format
    name = "SVG" if re.match(rb"(?!(?i:\W*<(!doctype html|html))).*<svg", head, re.DOTALL) else None
    causes = (cause for pattern, cause in OTHER_FILES if re.match(pattern, head, re.DOTALL))
    raise UnsupportedImage(
        f"The file {next(causes, 'is not in a known image format')}. "
        f"Send an image in one of these formats: {', '.join(format.name for format in FORMATS)}.",
        name,
    )


def is_raw(media_type: str) -> bool:
    """Whether a stored image is a camera's RAW file."""
    return media_type == "image/x-dcraw"


def read_header(data: bytes, format: Format) -> ImageFile:
    """The first frame, not yet decoded. Call this, and decode, inside `refusing`."""
    image = format.reader(io.BytesIO(data))
    if pixels_held(image) > MAX_PIXELS:
        raise Image.DecompressionBombError
    return image


def pixels_held(image: ImageFile) -> int:
    """The picture's area, or that of one tile of a TIFF that declares tiles larger than itself."""
    tags = image.tag_v2 if isinstance(image, TiffImageFile) else None
    tile = int(tags.get(TILEWIDTH, 0)) * int(tags.get(TILELENGTH, 0)) if tags else 0
    return max(image.width * image.height, tile)


@contextmanager
def refusing(format: Format) -> Iterator[None]:
    """Turn whatever a codec raises into an ImageError, and silence its remarks on odd metadata."""
    warnings.filterwarnings("ignore", module=r"PIL\.")  # catch_warnings is not safe among threads
    try:
        yield
    except Image.DecompressionBombError:
        raise ImageTooLarge(
            f"The image has more than {MAX_PIXELS // 10**6} megapixels. Reduce it and send it again."
        ) from None
    except MemoryError:
        raise ImageTooLarge("The image does not fit in memory. Reduce it and send it again.") from None
    except Exception as error:  # codecs raise a dozen unrelated types on bad bytes
        raise DamagedImage(
            f"The {format.name} file is damaged, cut short or of a kind that cannot be read "
            f"({str(error).strip()[:120]}). Export it again, and send the whole file.",
            format.name,
        ) from error
