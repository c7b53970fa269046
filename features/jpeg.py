"""The structure of a JPEG file (ITU-T T.81, annex B), as far as cheap decoding needs it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

START_OF_SCAN, END_OF_IMAGE, QUANTISATION_TABLES = 0xDA, 0xD9, 0xDB
SEQUENTIAL, PROGRESSIVE, LOSSLESS = (0xC0, 0xC1, 0xC9), (0xC2, 0xCA), (0xC3, 0xCB)
MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # not stuffing, padding or a restart
MAX_SCANS = 256  # each costs a pass over the picture, however short it is; encoders write about ten


class Segment(NamedTuple):
    marker: int
    body: bytes
    start: int
    end: int
    """Where the body ends in the file. A scan's coded data follows."""


class Coding(NamedTuple):
    scalable: bool
    """Whether it can be decoded at 1/2, 1/4 or 1/8 of its size."""
    buffered: bool
    """Whether it has several scans, so that the decoder holds every coefficient until the last."""


def segments(data: bytes) -> Iterator[Segment]:
    """The segments up to and including the end marker. Raises EOFError if the file stops before it."""
    end = 0
    while found := MARKER.search(data, end):
        start = found.start()
        if data[start + 1] == END_OF_IMAGE:
            yield Segment(END_OF_IMAGE, b"", start, start + 2)
            return
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        yield Segment(data[start + 1], data[start + 4 : end], start, end)
    raise EOFError("image file is truncated")


def coding(data: bytes) -> Coding:
    frame = None
    for segment in segments(data):
        if segment.marker in SEQUENTIAL + PROGRESSIVE + LOSSLESS:
            frame = frame or segment
        elif segment.marker == START_OF_SCAN and frame:
            interleaved = segment.body[0] == frame.body[5]
            return Coding(frame.marker not in LOSSLESS, frame.marker in PROGRESSIVE or not interleaved)
    raise EOFError("it holds no picture")
