"""The dimmed photo that overlays are drawn on."""

import cv2
import numpy as np

from features.descriptor import Pixels
from features.frame import Frame

ZOOM = 3
"""Overlay pixels to one pixel of the working image."""


def dimmed(frame: Frame) -> Pixels:
    """The photo, dark and nearly grey so that colours stand out, at `ZOOM` times the working size."""
    grey = cv2.cvtColor(frame.grey, cv2.COLOR_GRAY2RGB)
    dark = cv2.addWeighted(frame.rgb, 0.12, grey, 0.30, 6)
    return np.asarray(cv2.resize(dark, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC), np.uint8)
