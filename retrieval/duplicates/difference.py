"""How much two aligned pictures differ, block by block. The worst block decides.

Compression and resampling leave errors all over a picture, and more where there is contrast. A changed digit
or a moved hand leaves them in one place. So each block is held against the noise of its own pair.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from retrieval.duplicates.boxes import Pixels, grey_of
from retrieval.metric import Floats

BLOCK = 6
PATCH = (12, 12)
"""At a quarter of the size."""


class Tolerance(NamedTuple):
    """A block may differ by `floor + slope × contrast + margin × noise × √contrast` grey levels."""

    floor: float
    slope: float
    margin: float
    most_noise: float
    """The pair's noise counts up to this. Compression does not explain more."""


FINE = Tolerance(7, 0, 3.8, 0.7)
"""For grey levels at full size, where print differs."""
BROAD = Tolerance(4, 0.11, 3.9, 0.36)
"""For grey levels at a quarter of that size, where a faint watermark stands out from the noise."""
COLOUR = Tolerance(4, 0.04, 2.7, 2)
"""For colour at a quarter of the size, since files keep little more of it."""
RELIGHTING_ERROR = 0.25
"""The share of a change in brightness that clipping may leave unexplained."""
MOST_SOFTENING = 0.3
"""Enough for any resizing filter. A copy that is more blurred than this could pass for two different pictures."""


def differences(first: Pixels, second: Pixels, relit: float) -> Iterator[float]:
    """The result of each comparison, cheapest first, where 1 is the most that a copy differs by.

    The RGB pictures have one shape, and `relit` is how many grey levels were added to match their tones.
    """
    small = [cv2.split(cv2.cvtColor(_halved(_halved(rgb)), cv2.COLOR_RGB2YCrCb)) for rgb in (first, second)]
    for channel, tolerance in enumerate((BROAD, COLOUR, COLOUR)):
        yield _worst_block(small[0][channel], small[1][channel], tolerance, relit)

    # A faint print differs little from its grey copy in any one block, but it does so everywhere.
    colourful = [np.abs(np.array(planes[1:], np.int16) - 128).mean() for planes in small]
    yield float(np.ptp(colourful) / (0.8 + 0.3 * min(colourful)))

    yield _worst_block(grey_of(first), grey_of(second), FINE, relit)


def print_difference(first: Pixels, second: Pixels, mask: Pixels) -> float:
    """The largest error where the mask is set, as a share of the contrast there. No noise excuses it."""
    errors, contrasts = _blocks(grey_of(first), grey_of(second))
    return float((errors / (contrasts + 80)).max(initial=0, where=_maxima(mask, BLOCK) > 0))


def faint_difference(first: Pixels, second: Pixels, relit: float) -> float:
    """How far the grey of any wide patch has shifted, as where a cloud has drifted. The limit is 1 here too.

    Over a patch, the errors of compression average out to less than the pair has everywhere.
    """
    one, other = (_halved(_halved(grey_of(rgb))).astype(np.float32) for rgb in (first, second))
    error = one - other
    # Resizing can shift the grey of a fine texture, which is not for this comparison to judge.
    roughness = cv2.blur(np.abs(cv2.Laplacian(one, cv2.CV_32F)), PATCH)
    allowed = 1 + 2 * np.sqrt(np.square(error).mean()) + 0.1 * roughness + RELIGHTING_ERROR * relit
    return float((np.abs(cv2.blur(error, PATCH)) / allowed).max())


def _halved(rgb: Pixels) -> Pixels:
    rows, columns = (max(side // 2, 1) for side in rgb.shape[:2])
    even = rgb[: 2 * rows, : 2 * columns]
    return np.asarray(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)


def _worst_block(first: np.ndarray, second: np.ndarray, tolerance: Tolerance, relit: float) -> float:
    errors, contrasts = _blocks(first, second)
    scales = np.sqrt(contrasts + 8)
    # Plain blocks say little about the noise, and they are most of a page, so blocks count by their contrast.
    noise = _upper_quartile(errors / scales, weights=contrasts + 0.1)
    allowed = tolerance.floor + RELIGHTING_ERROR * relit + tolerance.slope * contrasts
    allowed += tolerance.margin * min(noise, tolerance.most_noise) * scales
    return float((errors / allowed).max())


def _upper_quartile(values: np.ndarray, weights: np.ndarray) -> float:
    order = values.argsort()
    below = weights[order].cumsum(dtype=np.float64)
    return float(values[order[below.searchsorted(0.75 * below[-1])]])


def _blocks(first: np.ndarray, second: np.ndarray) -> tuple[Floats, Floats]:
    """The largest error in each block, and the contrast that both pictures have around it."""
    first, second = (cv2.GaussianBlur(plane.astype(np.float32), (5, 5), 0.9) for plane in (first, second))
    error = first - second
    # One copy is often a little softer than the other. That part of the error follows the curvature.
    curvature = cv2.Laplacian(first + second, cv2.CV_32F)
    softening = np.vdot(error, curvature) / (np.vdot(curvature, curvature) + 1)
    error -= np.clip(softening, -MOST_SOFTENING, MOST_SOFTENING) * curvature
    contrasts = [_maxima(plane, BLOCK + 4) + _maxima(-plane, BLOCK + 4) for plane in (first, second)]
    return _maxima(np.abs(error), BLOCK), np.minimum(*contrasts)


def _maxima(plane: np.ndarray, window: int) -> Floats:
    """The largest value in a square window around the middle of each block."""
    half = BLOCK // 2
    padded = cv2.copyMakeBorder(plane, 0, half, 0, half, cv2.BORDER_REPLICATE)
    largest = cv2.dilate(padded, np.ones((window, window), np.uint8))
    return np.asarray(largest[half::BLOCK, half::BLOCK], np.float32).ravel()
