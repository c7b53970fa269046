"""JPEG files decoded at the smallest scale that will do."""

import io
import math
import zlib

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from features.decode.containers.jpeg_segments import LOSSLESS, coding, scans
from features.decode.geometry import exif_orientation
from features.decode.readers.jpeg_means import block_means
from features.decode.readers.reader import Reader

END_MARKER = b"\xff\xd9"
LOOK_AHEAD = bytes(16)
"""libjpeg reads a few bytes past the last block, and calls the file truncated if there are none."""


class JpegReader(Reader):
    def __init__(self, data: bytes) -> None:
        self.coding = coding(data)
        is_open_ended = not self.coding.has_many_scans and not data.endswith(END_MARKER)
        self.data = data + LOOK_AHEAD if is_open_ended else data
        self.file = JpegImageFile(io.BytesIO(self.data))
        self.size = self.file.size
        self.orientation = exif_orientation(self.file.info.get("exif"))
        self.colours = self.file.info.get("icc_profile")

    def memory_needed(self, reduction: float) -> int:
        """The reduced pixels, and every coefficient where libjpeg must keep them between scans."""
        per_pixel = max(4 / self._scale(reduction) ** 2, 0.4)
        if self.coding.has_many_scans:
            samples = [across * down for _, across, down, _ in self.file.layer]
            per_pixel += 2 * sum(samples) / max(*samples, 1)
            if not self.data.endswith(END_MARKER) and not scans(self.data).has_end_marker:
                per_pixel += 12  # `_last_scan_is_whole` decodes at full size.
        return math.ceil(self.pixels_held() * per_pixel)

    def load(self, reduction: float) -> Image.Image:
        if self.coding.has_many_scans:
            found = scans(self.data)
            if not found.has_end_marker:
                if not (found.cover_picture and _last_scan_is_whole(self.data)):
                    raise EOFError("image file is truncated")
                return JpegReader(self.data + END_MARKER).load(reduction)
        scale = self._scale(reduction)
        if scale == 8 and (means := block_means(self.file, self.data)) is not None:
            return Image.fromarray(means)
        self.file.draft(None, (self.file.width // scale, self.file.height // scale))
        self.file.decodermaxblock = len(self.data)  # One call decodes it all, outside the GIL.
        self.file.load()
        return self.file

    def _scale(self, reduction: float) -> int:
        most = 1 if self.coding.frame in LOSSLESS else min(reduction, *self.size)
        return next((scale for scale in (8, 4, 2) if scale <= most), 1)


def _last_scan_is_whole(data: bytes) -> bool:
    """libjpeg fills in a short scan without a word. A whole scan gives the same pixels whatever follows it."""
    checksums = {
        zlib.crc32(JpegImageFile(io.BytesIO(data + filler + END_MARKER)).tobytes())
        for filler in (b"\0" * 256, bytes(range(255)))
    }
    return len(checksums) == 1
