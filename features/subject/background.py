"""How plain the background is. It is the clearest sign that a picture shows one thing and not a scene."""

import cv2
import numpy as np

from features.descriptor import Descriptor, Floats
from features.frame import Frame
from features.subject.finding import middle_and_rim, subject_map

FLAT = 3
"""The largest step between neighbours, in grey levels, that leaves a pixel plain."""
CLEAR = 8
"""The mean step at which the middle counts as half detailed."""
COMPONENTS = ("subject stands apart", "plain rim", "busier in the middle", "detail in the middle")


def background(frame: Frame) -> Floats:
    """Each of `COMPONENTS`, from 0 to at most 2: shape (4,)."""
    grey = frame.pyramid[2]
    middle, rim = middle_and_rim(grey.shape)
    steps = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    busyness = np.sqrt(steps + np.float32(1))
    in_middle, on_rim, mean_step = np.sum(busyness * middle), np.sum(busyness * rim), np.sum(steps * middle)
    return np.array(
        [
            2 * np.sum(frame.shared(subject_map) * middle),
            np.sum((steps <= FLAT) * rim),
            2 * in_middle / (in_middle + on_rim),
            mean_step / (mean_step + CLEAR),
        ],
        np.float32,
    )


BACKGROUND = Descriptor(
    name="background",
    version="1",
    label="Background",
    size=len(COMPONENTS),
    components=COMPONENTS,
    extract=background,
)
