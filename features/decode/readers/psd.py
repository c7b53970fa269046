"""The merged picture of a Photoshop document. Pillow reads neither those of 16 bits nor large ones (PSB)."""

import struct
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops

from features.decode import depths
from features.decode.containers import photoshop
from features.decode.errors import UnsupportedImage
from features.decode.readers.reader import Reader

MODES = {0: "1", 1: "L", 2: "P", 3: "RGB", 4: "CMYK", 7: "RGB", 8: "L", 9: "LAB"}
"""By Photoshop's colour mode. A multichannel document (7) holds inks, whose first three pass for RGB."""
UNCOMPRESSED, PACK_BITS = 0, 1
SAMPLE_TYPES = {8: "u1", 16: ">u2", 32: ">f4"}


class PsdReader(Reader):
    depth: int

    def __init__(self, data: bytes) -> None:
        self.channels, height, width, self.depth, colour_mode = struct.unpack_from(">H2I2H", data, 12)
        self.size = width, height
        if colour_mode not in MODES or self.depth not in (1, *SAMPLE_TYPES):
            raise ValueError("its colour mode is unknown")
        self.mode = MODES[colour_mode]
        if self.mode == "RGB" and self.channels < 3:
            self.mode = "L"
        if self.channels < Image.getmodebands(self.mode):
            raise ValueError("it has too few channels")
        self.document = photoshop.document(data)
        if self.document.resources.get(photoshop.VERSION_INFO, b"")[4:5] == b"\0":
            raise UnsupportedImage(
                "The PSD file holds only layers, and no merged picture. "
                'Save it with "Maximize Compatibility", or export it as JPEG or TIFF.',
                "PSD",
            )
        if self.depth != 32:  # Floats are linear, and `load` gives them sRGB's curve.
            self.colours = self.document.resources.get(photoshop.ICC_PROFILE)

    def memory_needed(self, reduction: float) -> int:
        return self.pixels_held() * (20 + self.depth // 4)

    def load(self, reduction: float) -> Image.Image:
        planes = self._planes()
        if self.mode == "1":
            return Image.frombytes("1", self.size, bytes(next(planes)), "raw", "1;I")
        bands = map(self._band, planes)
        if self.mode == "P":
            image = next(bands)
            image.putpalette(bytes(self.document.palette), "RGB;L")
            return image
        image = Image.merge(self.mode, [next(bands) for _ in range(Image.getmodebands(self.mode))])
        if self.mode == "CMYK":
            return ImageChops.invert(image)  # The file counts paper, not ink.
        if self.mode in ("L", "RGB") and self._has_transparency():
            return _lifted_from_white(image, next(bands))
        return image

    def _has_transparency(self) -> bool:
        """A negative count of layers says so. Otherwise a further channel is only a saved selection."""
        layers, length_size = self.document.layers, self.document.length_size
        has_layers = any(layers[:length_size])
        layer_count = int.from_bytes(layers[length_size : length_size + 2], signed=True)
        return has_layers and layer_count < 0 and self.channels > len(self.mode)

    def _planes(self) -> Iterator[bytes | bytearray | memoryview]:
        """The bytes of each channel."""
        import imagecodecs

        width, height = self.size
        plane_size = height * ((width * self.depth + 7) // 8)
        compression, rest = int.from_bytes(self.document.merged_picture[:2]), self.document.merged_picture[2:]
        if compression == UNCOMPRESSED:
            stored_sizes = [plane_size] * self.channels
        elif compression == PACK_BITS:
            row_sizes = np.frombuffer(rest, f">u{self.document.length_size // 2}", self.channels * height)
            stored_sizes = row_sizes.reshape(self.channels, height).sum(axis=1).tolist()
            rest = rest[row_sizes.nbytes :]
        else:
            raise ValueError("its compression is unknown")
        for size in stored_sizes:
            stored, rest = rest[:size], rest[size:]
            plane = imagecodecs.packbits_decode(bytes(stored), out=plane_size) if compression else stored
            if len(plane) < plane_size:
                raise EOFError("image file is truncated")
            yield plane

    def _band(self, plane: bytes | bytearray | memoryview) -> Image.Image:
        samples: NDArray[np.generic] = np.frombuffer(plane, SAMPLE_TYPES[self.depth]).reshape(self.size[::-1])
        if self.depth == 32:
            return depths.eight_bit_band(samples, 0, 1, is_linear=True)
        return depths.eight_bit_band(samples, 0, 2**self.depth - 1)


def _lifted_from_white(image: Image.Image, alpha: Image.Image) -> Image.Image:
    """Photoshop stores the picture already laid on white. Its negative is thus premultiplied by alpha."""
    negative = Image.merge(image.mode + "a", [*ImageChops.invert(image).split(), alpha])
    lifted = ImageChops.invert(negative.convert(image.mode + "A"))
    lifted.putalpha(alpha)
    return lifted
