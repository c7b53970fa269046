"""The header of a JPEG XL codestream (ISO/IEC 18181-1), which the codec's bindings do not report."""

from dataclasses import dataclass

from features.decode import colour_spaces
from features.decode.colour_spaces import Chromaticity, ColourSpace
from features.decode.geometry import Size

MAX_HEADER_SIZE = 2**14
ASPECT_RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}
ALPHA, SPOT_COLOUR, COLOUR_FILTER = 0, 2, 5
GREY, XYB = 1, 2
CUSTOM = 2
WHITES = {10: (1 / 3, 1 / 3), 11: colour_spaces.DCI_WHITE}


@dataclass
class Header:
    size: Size
    orientation: int = 1
    is_animated: bool = False
    bits_per_sample: int = 8
    extra_channels: tuple[int, ...] = ()
    """The type of each channel after the colours."""
    is_grey: bool = False
    is_xyb: bool = True
    """Whether the samples are coded in the format's own colour space, as those of lossy files are."""
    colours: ColourSpace | None = ColourSpace()  # noqa: RUF009 (It is a tuple.)
    """None if the file has an ICC profile instead."""


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def read(self, count: int = 1) -> int:
        value, self._rest = self._rest & (1 << count) - 1, self._rest >> count
        return value

    def number(self, *codings: tuple[int, int]) -> int:
        """Two bits choose one of four codings, each a least value and a count of bits to add to it."""
        least, count = codings[self.read(2)]
        return least + self.read(count)

    def choice(self) -> int:
        return self.number((0, 0), (1, 0), (2, 4), (18, 6))


def read_header(codestream: bytes | memoryview) -> Header:
    bits = _Bits(bytes(codestream[2:MAX_HEADER_SIZE]))
    header = Header(_size(bits))
    if bits.read():  # All else has its default.
        return header
    if bits.read():
        header.orientation = 1 + bits.read(3)
        if bits.read():
            _size(bits)  # This is a size to show it at.
        if bits.read():
            _skip_preview_size(bits)
        header.is_animated = bool(bits.read())
        if header.is_animated:
            _skip_timing(bits)
    header.bits_per_sample = _depth(bits)
    bits.read()  # This says whether buffers of 16 bits suffice.
    extra_count = bits.number((0, 0), (1, 0), (2, 4), (1, 12))
    header.extra_channels = tuple(_extra_channel(bits) for _ in range(extra_count))
    header.is_xyb = bool(bits.read())
    if not bits.read():
        has_profile, model = bits.read(), bits.choice()
        header.is_grey = model == GREY
        header.colours = None if has_profile or model == XYB else _colour_space(bits, header.is_grey)
    return header


def _size(bits: _Bits) -> Size:
    is_small = bits.read()

    def side() -> int:
        return 8 * (1 + bits.read(5)) if is_small else bits.number((1, 9), (1, 13), (1, 18), (1, 30))

    height = side()
    ratio = ASPECT_RATIOS.get(bits.read(3))
    return height * ratio[0] // ratio[1] if ratio else side(), height


def _skip_preview_size(bits: _Bits) -> None:
    codings = ((16, 0), (32, 0), (1, 5), (33, 9)) if bits.read() else ((1, 6), (65, 8), (321, 10), (1345, 12))
    bits.number(*codings)
    if not bits.read(3):
        bits.number(*codings)


def _skip_timing(bits: _Bits) -> None:
    """Ticks per second as a fraction, the number of loops, and whether frames have time codes."""
    bits.number((100, 0), (1000, 0), (1, 10), (1, 30))
    bits.number((1, 0), (1001, 0), (1, 8), (1, 10))
    bits.number((0, 0), (0, 3), (0, 16), (0, 32))
    bits.read()


def _depth(bits: _Bits) -> int:
    is_float = bits.read()
    if not is_float:
        return bits.number((8, 0), (10, 0), (12, 0), (1, 6))
    depth = bits.number((32, 0), (16, 0), (24, 0), (1, 6))
    bits.read(4)  # This is the size of the exponent.
    return depth


def _extra_channel(bits: _Bits) -> int:
    """The channel's type. Its depth, scale, name and settings are passed over."""
    if bits.read():
        return ALPHA
    type = bits.choice()
    _depth(bits)
    bits.number((0, 0), (3, 0), (4, 0), (1, 3))
    bits.read(8 * bits.number((0, 0), (0, 4), (16, 5), (48, 10)))
    bits.read({ALPHA: 1, SPOT_COLOUR: 64}.get(type, 0))
    if type == COLOUR_FILTER:
        bits.number((1, 0), (0, 2), (3, 4), (19, 8))
    return type


def _colour_space(bits: _Bits, is_grey: bool) -> ColourSpace:
    white_code = bits.choice()
    white = _chromaticity(bits) if white_code == CUSTOM else WHITES.get(white_code, colour_spaces.D65)
    primaries = 1 if is_grey else bits.choice()
    if primaries == CUSTOM:
        gamut = colour_spaces.Gamut(_chromaticity(bits), _chromaticity(bits), _chromaticity(bits), white)
    else:
        gamut = colour_spaces.GAMUTS.get(primaries, colour_spaces.SRGB)._replace(white=white)
    has_gamma = bits.read()
    if has_gamma:
        return ColourSpace(gamut, gamma=10**7 / bits.read(24))
    return colour_spaces.from_codes(primaries, bits.choice())._replace(gamut=gamut)


def _chromaticity(bits: _Bits) -> Chromaticity:
    def coordinate() -> float:
        """Millionths, with the sign in the lowest bit."""
        packed = bits.number((0, 19), (2**19, 19), (2**20, 20), (2**21, 21))
        return (-(packed + 1) if packed % 2 else packed) / 2e6

    return coordinate(), coordinate()
