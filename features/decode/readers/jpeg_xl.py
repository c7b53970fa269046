"""JPEG XL, decoded by libjxl."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from features.decode import depths
from features.decode.colour_spaces import ColourSpace
from features.decode.containers.boxes import boxes, find_box
from features.decode.containers.jpeg_xl_header import ALPHA, read_header
from features.decode.containers.libjxl import count_frames, read_profile
from features.decode.frames import first_showing
from features.decode.geometry import EXIF_ORIENTATIONS
from features.decode.readers.jpeg import JpegReader
from features.decode.readers.reader import Reader

BARE_SIGNATURE = b"\xff\x0a"
MAX_FRAMES = 25
"""Each frame is decoded from the start of the file, so the cost grows with the square of this."""
BYTES_PER_SAMPLE = 16
"""libjxl's planes of floats, its output, and the 8-bit copy of that."""


class JpegXlReader(Reader):
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.codestream = _codestream(data)
        self.header = read_header(self.codestream)
        self.size = self.header.size
        self.orientation = EXIF_ORIENTATIONS[self.header.orientation]  # The format overrules its EXIF.
        self.colours = self.header.colours
        self.is_linear = self.header.colours == ColourSpace(gamma=1)
        if self.header.is_xyb and self.header.colours is None:
            self.is_linear = True  # libjxl gives linear sRGB rather than convert to a profile.
        if self.is_linear:
            self.colours = None

    def has_frames(self) -> bool:
        return self.header.is_animated

    def memory_needed(self, reduction: float) -> int:
        channels = 3 + len(self.header.extra_channels)
        frames_held = 3 if self.header.is_animated else 1
        return self.pixels_held() * channels * BYTES_PER_SAMPLE * frames_held

    def load(self, reduction: float) -> Image.Image:
        import imagecodecs

        if not self.data.startswith(BARE_SIGNATURE) and find_box(self.data, b"jbrd"):
            # The file is a packed JPEG. Unpacked, it gives just the pixels and the profile of that JPEG.
            jpeg = JpegReader(bytes(imagecodecs.jpegxl_decode_jpeg(self.data, numthreads=1)))
            self.colours = jpeg.colours
            return jpeg.load(reduction)
        if self.header.colours is None and not self.header.is_xyb:
            self.colours = read_profile(bytes(self.codestream))
        return first_showing(self._frames()) if self.header.is_animated else next(self._frames())

    def _frames(self) -> Iterator[Image.Image]:
        import imagecodecs

        codestream = bytes(self.codestream)
        width, height = self.size
        mode = ("L" if self.header.is_grey else "RGB") + (
            "A" if self.header.extra_channels[:1] == (ALPHA,) else ""
        )
        # For a frame past the last, imagecodecs raises nothing, and returns memory that it never filled.
        count = count_frames(codestream, MAX_FRAMES) if self.header.is_animated else 1
        if not count:
            raise ValueError("it has no frame")
        for number in range(count):
            samples = imagecodecs.jpegxl_decode(codestream, number, keeporientation=True, numthreads=1)
            if samples.shape[:2] != (height, width):  # Grey with several extra channels comes in planes.
                samples = np.moveaxis(samples, 0, -1)
            white = 1 if samples.dtype.kind == "f" else 2**self.header.bits_per_sample - 1
            planes = np.moveaxis(samples.reshape(height, width, -1), -1, 0)
            bands = [
                depths.eight_bit_band(plane, 0, white, is_linear=self.is_linear and name != "A")
                for name, plane in zip(mode, planes, strict=False)
            ]
            yield Image.merge(mode, bands)


def _codestream(data: bytes) -> bytes | memoryview:
    """The coded picture, which a file holds bare, in one box, or in numbered parts."""
    if data.startswith(BARE_SIGNATURE):
        return data
    return find_box(data, b"jxlc") or b"".join(body[4:] for type, body in boxes(data) if type == b"jxlp")
