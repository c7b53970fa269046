"""PNG, read as leniently as browsers read it."""

from PIL.PngImagePlugin import PngImageFile

from features.decode import colour_spaces, depths
from features.decode.containers.png_chunks import SIGNATURE_SIZE, chunks, inflated
from features.decode.geometry import exif_orientation
from features.decode.readers.pillow import PillowReader

ESSENTIAL = (b"IHDR", b"PLTE", b"IDAT", b"IEND", b"acTL", b"fcTL", b"fdAT")
DESCRIPTIVE = (b"eXIf", b"iCCP", b"cICP")


class PngReader(PillowReader):
    """Pillow is shown only the chunks that make the pixels, as it refuses a file for a fault in any other."""

    plugin = PngImageFile
    copies = 1

    def __init__(self, data: bytes) -> None:
        kept = bytearray(data[:SIGNATURE_SIZE])
        described: dict[bytes, bytes] = {}
        for chunk in chunks(data):
            if chunk.type in ESSENTIAL or (chunk.type == b"tRNS" and chunk.is_intact):
                kept += chunk.whole
            elif chunk.type in DESCRIPTIVE and chunk.is_intact:
                described[chunk.type] = chunk.body
        super().__init__(bytes(kept))
        self.orientation = exif_orientation(described.get(b"eXIf"))
        if len(codes := described.get(b"cICP", b"")) == 4:
            self.colours = colour_spaces.from_codes(codes[0], codes[1])
        elif b"iCCP" in described:
            _name, _, method_and_profile = described[b"iCCP"].partition(b"\0")
            self.colours = inflated(method_and_profile[1:])
        if self.colours:
            self.white = depths.FULL_WHITE
