"""Drawing for overlays: anti-aliased strokes on the dimmed photo."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from features.descriptor import Pixels
from features.frame import Frame

ZOOM = 3
"""Overlay pixels to one pixel of the working image."""

_SUBPIXEL_BITS = 4


def dimmed(frame: Frame) -> Pixels:
    """The photo, dark and nearly grey so that colours stand out, at `ZOOM` times the working size."""
    grey = cv2.cvtColor(frame.grey, cv2.COLOR_GRAY2RGB)
    dark = cv2.addWeighted(frame.rgb, 0.12, grey, 0.30, 6)
    return np.asarray(cv2.resize(dark, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC), np.uint8)


def stroke(canvas: Pixels, paths: NDArray[Any], colour: str, thickness: int) -> None:
    """Draw paths of shape (n, points, 2), x and y in the working image, in a colour such as "#ff8800"."""
    fixed = np.rint(((paths + 0.5) * ZOOM - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    rgb = tuple(bytes.fromhex(colour[1:]))
    cv2.polylines(canvas, list(fixed), False, rgb, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
