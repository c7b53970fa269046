"""What imagecodecs does not report of a JPEG XL codestream, asked of the libjxl that it brings."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

SUCCESS, COLOUR_ENCODING, FRAME = 0, 0x100, 0x400
OF_THE_ORIGINAL = 0


def read_profile(codestream: bytes) -> bytes | None:
    """The ICC profile. It is None if the file is damaged, which decoding it then reports."""
    with _decoder(codestream, COLOUR_ENCODING) as decoder:
        if _library().JxlDecoderProcessInput(decoder) != COLOUR_ENCODING:
            return None
        size = ctypes.c_size_t()
        _library().JxlDecoderGetICCProfileSize(decoder, OF_THE_ORIGINAL, ctypes.byref(size))
        profile = ctypes.create_string_buffer(size.value)
        status = _library().JxlDecoderGetColorAsICCProfile(decoder, OF_THE_ORIGINAL, profile, size)
        return profile.raw if status == SUCCESS else None


def count_frames(codestream: bytes, most: int) -> int:
    """Only their headers are read."""
    count = 0
    with _decoder(codestream, FRAME) as decoder:
        while count < most and _library().JxlDecoderProcessInput(decoder) == FRAME:
            count += 1
    return count


@contextmanager
def _decoder(codestream: bytes, event: int) -> Iterator[ctypes.c_void_p]:
    """A decoder that stops at each such event."""
    decoder = ctypes.c_void_p(_library().JxlDecoderCreate(None))
    try:
        _library().JxlDecoderSubscribeEvents(decoder, event)
        _library().JxlDecoderSetInput(decoder, codestream, ctypes.c_size_t(len(codestream)))
        yield decoder
    finally:
        _library().JxlDecoderDestroy(decoder)


@cache
def _library() -> ctypes.CDLL:
    """libjxl's functions are found through the extension module that links to it."""
    from imagecodecs import _jpegxl

    library = ctypes.CDLL(_jpegxl.__file__)
    library.JxlDecoderCreate.restype = ctypes.c_void_p
    return library
