"""What sort of picture it is, which decides how much a copy may have changed.

A brighter photo is the same photo. A brighter shirt on white is another product, and a mirrored arrow is
another sign.
"""

from enum import IntEnum

import cv2
import numpy as np

from retrieval.duplicates.boxes import Pixels


class Style(IntEnum):
    """In order of strictness."""

    PHOTO = 0
    CUTOUT = 1
    """Something on a plain ground, such as a product on white."""
    DOCUMENT = 2
    """Many marks in a few flat tones, such as a form or a screenshot."""
    SYMBOL = 3
    """A few shapes in a few flat tones."""


GROUND_SHARE = 0.2
FLAT_TONES, FLAT_SHARE = 4, 0.95
MOST_MARKS = 10
SMALLEST_MARK = 4
"""In pixels. Compression leaves smaller specks beside any sharp edge."""


def style_of(grey: Pixels) -> Style:
    from skimage.measure import label

    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    edges = contrast > 24
    counts = np.bincount(grey[~edges], minlength=256).astype(np.float32)
    tones = []
    for _ in range(FLAT_TONES):
        peak = int(counts.argmax())
        near = slice(max(peak - 3, 0), peak + 4)
        tones.append(float(counts[near].sum()))
        counts[near] = 0
    if tones[0] < GROUND_SHARE * grey.size:
        return Style.PHOTO
    if sum(tones) < FLAT_SHARE * (sum(tones) + counts.sum()):
        return Style.CUTOUT
    # Letters are thin strokes, darker or lighter than their ground. The outline of a shape is not.
    strokes = [
        cv2.morphologyEx(grey, hat, np.ones((5, 5), np.uint8))
        for hat in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT)
    ]
    areas = [np.bincount(label(stroke > 32).ravel())[1:] for stroke in strokes]
    marks = max((area >= SMALLEST_MARK).sum() for area in areas)
    return Style.DOCUMENT if marks > MOST_MARKS else Style.SYMBOL
