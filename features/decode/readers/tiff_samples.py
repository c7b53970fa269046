"""The first page of a TIFF in grey, RGB or CMYK of any depth, with its channels interleaved or in planes."""

import io
import logging
import math

import numpy as np
from PIL import Image, ImageChops
from PIL.ExifTags import Base as Tag

from features.decode import depths
from features.decode.geometry import EXIF_ORIENTATIONS, UPRIGHT
from features.decode.readers.reader import Reader

WHITE_IS_ZERO = 0
MODES = {WHITE_IS_ZERO: "L", 1: "L", 2: "RGB", 5: "CMYK"}
"""By photometric interpretation."""
ALPHA_BANDS = {1: "a", 2: "A"}
"""By kind of extra sample. Pillow writes premultiplied alpha with a small letter."""
USUAL_CHANNELS = 5

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # It logs every odd tag.


class SampleReader(Reader):
    def __init__(self, data: bytes) -> None:
        import tifffile

        self.page = tifffile.TiffFile(io.BytesIO(data)).pages.first
        self.size = self.page.imagewidth, self.page.imagelength
        self.orientation = EXIF_ORIENTATIONS.get(self.page.tags.valueof(Tag.Orientation), UPRIGHT)
        self.colours = self.page.iccprofile

    def pixels_held(self) -> int:
        """Layers, tiles larger than the picture and unusually many channels all count as pixels."""
        page = self.page
        area = max(page.imagedepth * page.imagelength * page.imagewidth, math.prod(page.tile or ()))
        return area * math.ceil(page.samplesperpixel / USUAL_CHANNELS)

    def memory_needed(self, reduction: float) -> int:
        sample_size = math.ceil(self.page.bitspersample / 8)
        return self.pixels_held() * (12 + 3 * min(self.page.samplesperpixel, USUAL_CHANNELS) * sample_size)

    def load(self, reduction: float) -> Image.Image:
        page = self.page
        samples = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # The second axis is that of layers.
        planes = np.moveaxis(samples, -1, 0).reshape(-1, page.imagelength, page.imagewidth)
        mode = MODES[page.photometric]
        colours, extras = planes[: len(mode)], planes[len(mode) :]

        full_scale = 1 if samples.dtype.kind == "f" else 2**page.bitspersample - 1
        is_for_display = bool(self.colours) and samples.dtype == np.uint16
        is_range_known = page.bitspersample <= 8 or mode == "CMYK" or is_for_display
        levels = (0, full_scale) if is_range_known else depths.sample_range(colours, is_colour=mode == "RGB")
        bands = [depths.eight_bit_band(plane, *levels) for plane in colours]
        if page.photometric == WHITE_IS_ZERO:
            bands = [ImageChops.invert(bands[0])]

        alpha = ALPHA_BANDS.get(page.extrasamples[0]) if page.extrasamples else None
        if alpha is None or mode == "CMYK":
            return Image.merge(mode, bands)
        bands.append(depths.eight_bit_band(extras[0], 0, full_scale))
        return Image.merge(mode + alpha, bands).convert(mode + "A")
