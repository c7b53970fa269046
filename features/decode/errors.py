"""The reasons for refusing a file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

MAX_PIXELS = 256_000_000
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow refuses at twice its setting.

RAW = "RAW"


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


def require_pixel_limit(pixels: int) -> None:
    """Call this inside `refusing`, before anything of that size is allocated."""
    if pixels > MAX_PIXELS:
        raise Image.DecompressionBombError


def ignore_pillow_warnings() -> None:
    """Pillow remarks on odd metadata. `catch_warnings` would be tidier, but is not safe among threads."""
    warnings.filterwarnings("ignore", module=r"PIL\.")


@contextmanager
def refusing(format: str) -> Iterator[None]:
    """Turn whatever a codec raises into an ImageError."""
    ignore_pillow_warnings()
    try:
        yield
    except ImageError:
        raise
    except Image.DecompressionBombError:
        raise ImageTooLarge(
            f"The image has more than {MAX_PIXELS // 10**6} megapixels. Reduce it and send it again.", format
        ) from None
    except MemoryError:
        raise ImageTooLarge(
            "The image does not fit in memory. Reduce it and send it again.", format
        ) from None
    except Exception as error:  # Codecs raise a dozen unrelated types on bad bytes.
        if format == RAW:  # LibRaw does not tell a damaged file from one of a camera that it does not know.
            raise UnsupportedImage(
                "The camera RAW file is of a kind that cannot be read, or is damaged. "
                "Export it as JPEG or TIFF, and send that.",
                format,
            ) from error
        raise DamagedImage(
            f"The {format} file is damaged, cut short or of a kind that cannot be read "
            f"({str(error).strip()[:120]}). Export it again, and send the whole file.",
            format,
        ) from error
