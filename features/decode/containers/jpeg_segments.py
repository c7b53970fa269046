"""The segments of a JPEG file (ITU-T T.81, annex B)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

HUFFMAN_TABLES, END_OF_IMAGE, START_OF_SCAN, RESTART_INTERVAL = 0xC4, 0xD9, 0xDA, 0xDD
QUANTISATION_TABLES = 0xDB
HUFFMAN_FRAMES = (0xC0, 0xC1, 0xC2)
SEQUENTIAL, PROGRESSIVE, LOSSLESS = (0xC0, 0xC1, 0xC9), (0xC2, 0xCA), (0xC3, 0xCB)
MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # not stuffing, padding or a restart
MAX_SEGMENTS = 1000
"""After the first scan. Every scan costs a pass over the picture, and encoders write about ten."""
COEFFICIENTS = range(64)


class Segment(NamedTuple):
    marker: int
    body: bytes
    end: int
    """Where the body ends in the file. A scan's coded data follows."""


class Coding(NamedTuple):
    frame: int
    """The marker that names the coding process."""
    has_many_scans: bool


class Scans(NamedTuple):
    cover_picture: bool
    """Whether some scan begins to give the last bit of each coefficient of each component."""
    has_end_marker: bool


def segments(data: bytes) -> Iterator[Segment]:
    """The segments before the end marker. Raises EOFError if the file stops short of it."""
    end = 0
    while found := MARKER.search(data, end):
        start = found.start()
        if data[start + 1] == END_OF_IMAGE:
            return
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        yield Segment(data[start + 1], data[start + 4 : end], end)
    raise EOFError("image file is truncated")


def coding(data: bytes) -> Coding:
    """Read from the segments up to the first scan."""
    frame = None
    for segment in segments(data):
        if segment.marker in SEQUENTIAL + PROGRESSIVE + LOSSLESS:
            frame = frame or segment
        elif segment.marker == START_OF_SCAN and frame:
            holds_all_components = segment.body[0] == frame.body[5]
            return Coding(frame.marker, frame.marker in PROGRESSIVE or not holds_all_components)
    raise EOFError("it holds no picture")


def scans(data: bytes) -> Scans:
    """Read from the headers of all the scans. Raises ValueError if there are too many."""
    unfinished: dict[int, set[int]] = {}
    is_progressive = False
    later_segments = 0
    try:
        for marker, body, _ in segments(data):
            if later_segments or marker == START_OF_SCAN:
                later_segments += 1
            if later_segments > MAX_SEGMENTS:
                raise ValueError("it has too many scans")
            if marker in SEQUENTIAL + PROGRESSIVE + LOSSLESS and not unfinished:
                unfinished = {component: set(COEFFICIENTS) for component in body[6::3]}
                is_progressive = marker in PROGRESSIVE
            elif marker == START_OF_SCAN:
                first, last, approximation = body[-3:] if is_progressive else (0, 63, 0)
                for component in body[1:-3:2]:
                    if component in unfinished and approximation & 15 == 0:
                        unfinished[component].difference_update(range(first, last + 1))
    except EOFError:
        return Scans(not any(unfinished.values()), has_end_marker=False)
    return Scans(not any(unfinished.values()), has_end_marker=True)


def huffman_tables(body: bytes) -> Iterator[tuple[int, bytes]]:
    """Each table's place (0 to 3 for DC, 4 to 7 for AC), and its 16 counts followed by its symbols."""
    start = 0
    while start < len(body):
        end = start + 17 + sum(body[start + 1 : start + 17])
        yield body[start] >> 2 & 4 | body[start] & 3, body[start + 1 : end].ljust(end - start - 1, b"\0")
        start = end
