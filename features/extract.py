"""From a file to all that is kept of it. Self-contained, so that it can run in any thread or on any machine."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from features.decode import Region, decode
from features.descriptor import Feature, FeatureUnavailable, Pixels
from features.frame import Frame
from features.thumbnail import png, preview, thumbnail


class Value(NamedTuple):
    """What one version of a feature made of one picture."""

    version: str
    data: bytes


@dataclass(frozen=True)
class Description:
    width: int
    height: int
    media_type: str
    values: dict[str, Value]
    """By the name of the feature."""
    failures: dict[str, str]
    """Why each of the other features has no value."""
    thumbnail: bytes
    seconds: float


def describe(data: bytes, region: Region | None, features: Sequence[Feature]) -> Description:
    """A feature that fails on this picture is recorded as a failure, and does not stop the others."""
    started = time.perf_counter()
    picture = decode(data, region)
    frame = Frame(picture.rgb, data)
    values, failures = {}, {}
    for feature in features:
        try:
            values[feature.name] = Value(feature.version, feature.encode(frame))
        except FeatureUnavailable:
            raise
        except Exception as error:  # A feature may be anyone's code.
            failures[feature.name] = f"The feature {feature.name} failed with {repr(error)[:200]}."
    small = thumbnail(frame)
    seconds = time.perf_counter() - started
    return Description(picture.width, picture.height, picture.media_type, values, failures, small, seconds)


def draw(data: bytes, overlay: Callable[[Frame], Pixels]) -> bytes:
    """A feature's overlay, as a PNG."""
    return png(overlay(Frame(decode(data).rgb, data)))


def reduce(data: bytes, side: int) -> bytes:
    """The picture as an upright sRGB JPEG, whose longer side is at most `side`."""
    return preview(decode(data, side=side).rgb)
