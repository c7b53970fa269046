"""Which frame of an animation, or page of a document, stands for the file."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from features.decode import tones
from features.decode.errors import MAX_PIXELS
from features.decode.reduction import reduced

MAX_FRAMES = 200
GLANCE_SIDE = 128
BLANK_RANGE = 8
"""A frame is blank if no channel spans more levels than this."""
SAME_PICTURE = 0.8
"""Frames that correlate better than this show one picture."""
STILL_FADING = 1.01
"""A fade has ended when a frame's contrast is less than this many times the last one's."""

Glance = NDArray[np.float32]


def first_showing(frames: Iterator[Image.Image]) -> Image.Image:
    """The first frame that is not blank or, if the picture fades in from a blank, the end of that fade.

    Each frame may be overwritten by the next. No later frame is decoded unless the first is blank.
    """
    first = next(frames)
    if not _is_blank(_glance(first)):
        return first
    chosen, chosen_glance = first.copy(), None
    most_frames = min(MAX_FRAMES, MAX_PIXELS // (first.width * first.height))
    with suppress(Exception):  # Damage further on does not spoil the frames that were read.
        for _, frame in zip(range(most_frames), frames, strict=False):
            glance = _glance(frame)
            if chosen_glance is None and _is_blank(glance):
                continue
            if chosen_glance is not None and not _fades_in(chosen_glance, glance):
                break
            chosen, chosen_glance = frame.copy(), glance
    return chosen


def _glance(frame: Image.Image) -> Glance:
    """A small copy of the frame, as each channel's departure from its mean. Shape (3, pixels)."""
    small = tones.displayed(reduced(frame, (0, 0, *frame.size), GLANCE_SIDE), None)
    channels = np.array(small.split(), np.float32).reshape(3, -1)
    return np.asarray(channels - channels.mean(axis=1, keepdims=True), np.float32)


def _is_blank(glance: Glance) -> bool:
    return bool(np.ptp(glance, axis=1).max() <= BLANK_RANGE)


def _fades_in(earlier: Glance, later: Glance) -> bool:
    """Whether the later frame is the earlier one with more contrast."""
    if earlier.shape != later.shape:
        return False
    before, after = np.linalg.norm(earlier), np.linalg.norm(later)
    return bool(after > STILL_FADING * before and np.vdot(earlier, later) > SAME_PICTURE * before * after)
