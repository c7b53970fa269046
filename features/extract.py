"""From a file to all that is kept of it. Self-contained, so that it can run in any thread or on any machine."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from features.decode import Region, decode
from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame
from features.thumbnail import png, thumbnail


@dataclass(frozen=True)
class Description:
    width: int
    height: int
    media_type: str
    values: dict[str, Floats]
    """By feature key."""
    thumbnail: bytes
    seconds: float


def describe(data: bytes, region: Region | None, descriptors: Sequence[Descriptor]) -> Description:
    started = time.perf_counter()
    picture = decode(data, region)
    frame = Frame(picture.rgb)
    values = {descriptor.key: descriptor.extract(frame) for descriptor in descriptors}
    small = thumbnail(frame)
    return Description(
        picture.width, picture.height, picture.media_type, values, small, time.perf_counter() - started
    )


def draw(data: bytes, region: Region | None, overlay: Callable[[Frame], Pixels]) -> bytes:
    """A feature's overlay, as a PNG."""
    return png(overlay(Frame(decode(data, region).rgb)))
