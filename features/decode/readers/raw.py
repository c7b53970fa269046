"""Camera RAW files, read by LibRaw: from the camera's own preview where that is large, or else developed."""

import io
from contextlib import suppress
from typing import TYPE_CHECKING

from PIL import Image
from PIL.ExifTags import Base as Tag

from features.decode.containers.tiff_tags import Directory, directory, numbers
from features.decode.errors import ignore_pillow_warnings, require_pixel_limit
from features.decode.geometry import EXIF_ORIENTATIONS, UPRIGHT, Size
from features.decode.readers.jpeg import JpegReader
from features.decode.readers.reader import Reader

if TYPE_CHECKING:
    import rawpy

SENSOR_INTERPRETATIONS = (32803, 34892)
"""A colour filter array, and linear RAW."""
MAKERS_COMPRESSIONS = (262, 32767, 32769, 32770, 32772, 34713, 65000, 65535)
THUMBNAIL = 1
MAX_DIRECTORIES = 8
LARGE_PREVIEW = 1000
"""A preview will do if its longer side is this long, or half as long as the picture's."""
EXIF_ORIENTATION_BY_FLIP = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}
DEVELOPING_BYTES_PER_PIXEL = 40


def maker_of_tiff(data: bytes) -> str | None:
    """None for a true TIFF. For a RAW file, the first word of its camera's maker, or ADOBE if it is a DNG.

    The layout decides and not the maker, since cameras and scanners write true TIFFs too.
    """
    ignore_pillow_warnings()
    with suppress(Exception):  # The reader of TIFF reports a damaged directory.
        first = directory(data)
        if _leads_to_sensor_data(data, first):
            return "ADOBE" if Tag.DNGVersion in first else str(first.get(Tag.Make, "")).upper().split(" ")[0]
    return None


def _leads_to_sensor_data(data: bytes, tags: Directory) -> bool:
    if Tag.SubIFDs in tags and tags.get(Tag.NewSubfileType) == THUMBNAIL:
        return True  # Whatever lies behind it, the thumbnail must not be taken for the picture.
    for _ in range(MAX_DIRECTORIES):
        children = [directory(data, offset) for offset in numbers(tags, Tag.SubIFDs)[:MAX_DIRECTORIES]]
        if any(map(_is_sensor_data, [tags, *children])):
            return True
        if not tags.next:
            break
        tags = directory(data, tags.next)
    return False


def _is_sensor_data(tags: Directory) -> bool:
    return (
        tags.get(Tag.PhotometricInterpretation) in SENSOR_INTERPRETATIONS
        or tags.get(Tag.Compression) in MAKERS_COMPRESSIONS
    )


class _Bitmap(Reader):
    """A preview that is stored uncompressed."""

    def __init__(self, image: Image.Image) -> None:
        self.image = image
        self.size = image.size

    def memory_needed(self, reduction: float) -> int:
        return 10 * self.pixels_held()

    def load(self, reduction: float) -> Image.Image:
        return self.image


class RawReader(Reader):
    def __init__(self, data: bytes) -> None:
        import rawpy

        self.raw = rawpy.RawPy()
        self.raw.open_buffer(io.BytesIO(data))
        sizes = self.raw.sizes
        self.sensor_pixels = sizes.raw_width * sizes.raw_height
        require_pixel_limit(self.sensor_pixels)
        self.size = _stretched((sizes.width, sizes.height), sizes.pixel_aspect)
        self.orientation = EXIF_ORIENTATIONS[EXIF_ORIENTATION_BY_FLIP.get(sizes.flip, 1)]
        self.preview = _large_preview(self.raw, self.size)
        if self.preview is None:
            return
        self.colours = self.preview.colours
        if sizes.width / 2 < sizes.crop_width <= sizes.width and 0 < sizes.crop_height <= sizes.height:
            # The camera's picture, which the preview shows, leaves out the rim of the sensor.
            self.size = _stretched((sizes.crop_width, sizes.crop_height), sizes.pixel_aspect)
        if self.orientation.swaps_axes and _is_tall(self.preview.size) != _is_tall(self.size):
            # Some phones store the preview upright already.
            self.size, self.orientation = self.orientation.turned(self.size), UPRIGHT

    def pixels_held(self) -> int:
        return max(self.sensor_pixels, super().pixels_held())

    def memory_needed(self, reduction: float) -> int:
        if self.preview:
            return self.preview.memory_needed(self._in_preview(self.preview, reduction))
        return self.pixels_held() * DEVELOPING_BYTES_PER_PIXEL

    def load(self, reduction: float) -> Image.Image:
        if self.preview:
            return self.preview.load(self._in_preview(self.preview, reduction))
        # At half size each cell of the colour filter is one pixel, which spares the interpolation.
        return Image.fromarray(
            self.raw.postprocess(use_camera_wb=True, half_size=reduction >= 2, user_flip=0)
        )

    def _in_preview(self, preview: Reader, reduction: float) -> float:
        return reduction * max(preview.size) / max(self.size)


def _large_preview(raw: "rawpy.RawPy", size: Size) -> Reader | None:
    try:
        stored = raw.extract_thumb().data
        preview = JpegReader(stored) if isinstance(stored, bytes) else _Bitmap(Image.fromarray(stored).copy())
        require_pixel_limit(preview.pixels_held())
    except Exception:  # There is none, or none that can be read, and the sensor's data may still be good.
        return None
    return preview if max(preview.size) >= min(LARGE_PREVIEW, max(size) / 2) else None


def _stretched(size: Size, pixel_aspect: float) -> Size:
    """The size in square pixels, which a few sensors do not have."""
    width, height = size
    return round(width * max(pixel_aspect, 1)), round(height / min(pixel_aspect, 1))


def _is_tall(size: Size) -> bool:
    return size[1] > size[0]
