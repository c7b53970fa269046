"""Which copy is the best one to keep."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SAME_PIXELS = 0.985
SAME_QUALITY = 0.95
"""A copy that has this share of the best is as good. Edges are placed, and files compressed, only so exactly."""
EFFICIENCY = {"image/webp": 1.4, "image/heic": 2, "image/heif": 2, "image/avif": 2, "image/jxl": 2}
"""How many bytes a JPEG needs for each byte of these formats, at about the same quality."""


class Merits(NamedTuple):
    """One value for each copy of a picture."""

    present: NDArray[np.bool_]
    pixels: NDArray[np.floating]
    """Of the picture itself, without a frame. They compare only within one group."""
    quality: NDArray[np.floating]
    file_pixels: NDArray[np.floating]


def quality(size: int, file_pixels: int, media_type: str) -> float:
    """Larger for a file that is less compressed. `size` is in bytes."""
    return size * EFFICIENCY.get(media_type, 1) / file_pixels


def is_better(pixel_ratio: float, quality: float, other_quality: float) -> bool:
    """Whether a copy with this many times the pixels of another is clearly the better of the two."""
    if pixel_ratio * SAME_PIXELS > 1:
        return True
    return pixel_ratio >= SAME_PIXELS and quality * SAME_QUALITY > other_quality


def keeper(merits: Merits) -> int:
    """The position of a copy that is present, then largest, least compressed, least framed, and first."""
    best = np.flatnonzero(merits.present == merits.present.max())
    for merit, share in (
        (merits.pixels, SAME_PIXELS),
        (merits.quality, SAME_QUALITY),
        (merits.pixels / merits.file_pixels, SAME_PIXELS),
    ):
        best = best[merit[best] >= share * merit[best].max()]
    return int(best[0])
