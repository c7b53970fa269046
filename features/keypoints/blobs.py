"""Blobs: the places and sizes at which the determinant of the Hessian peaks (Lindeberg 1998)."""

import numpy as np
from numpy.typing import NDArray

from features.compiled import compiled
from features.descriptor import Floats
from features.keypoints.scale_space import FIRST_BLUR, STEPS

X, Y, LEVEL, CONTRAST = range(4)
"""The columns of an array of blobs. The contrast is in grey levels, and negative for a dark blob."""

FAINTEST = 0.35
"""Blobs of less contrast are the noise of rounding and compression."""
REGIONS = 48
"""Blobs compete with the others of their octave in one of about so many parts of the picture."""
CROWDING = 0.8
"""A blob's merit is its contrast over its rank in its region, to this power."""
SIZE_BONUS = 1.1
"""How much more a blob is worth than one of half its size. Small copies keep only the large ones."""


def strongest(octaves: list[Floats], count: int) -> list[Floats]:
    """Up to `count` blobs in all, as one array for each octave.

    They are spread over place and size, so that a patch of text or gravel cannot take them all.
    """
    found = [_peaks(levels, _responses(levels)) for levels in octaves]
    merits = [
        _merits(blobs, levels[0].size) * SIZE_BONUS**octave
        for octave, (blobs, levels) in enumerate(zip(found, octaves, strict=True))
    ]
    if sum(map(len, merits)) <= count:
        return found
    bar = -np.partition(-np.concatenate(merits), count)[count]
    return [blobs[merit > bar] for blobs, merit in zip(found, merits, strict=True)]


def _merits(blobs: Floats, area: int) -> NDArray[np.float64]:
    order = np.argsort(-np.abs(blobs[:, CONTRAST]))
    return _discounted(blobs, order, (area / REGIONS) ** 0.5)


@compiled
def _discounted(blobs: Floats, order: NDArray[np.intp], region_side: float) -> NDArray[np.float64]:
    stronger = np.zeros((64, 64))
    merits = np.empty(len(blobs))
    for n in order:
        row, column = int(blobs[n, Y] / region_side) % 64, int(blobs[n, X] / region_side) % 64
        stronger[row, column] += 1
        # The tiny last term parts the equal blobs of a drawn pattern, so that some of them are kept.
        merits[n] = abs(blobs[n, CONTRAST]) / stronger[row, column] ** CROWDING + n * 1e-12
    return merits


@compiled
def _responses(levels: Floats) -> Floats:
    """The determinant of the Hessian, scaled so that a blob gives the same at any size."""
    count, rows, columns = levels.shape
    responses = np.empty(levels.shape, np.float32)
    for level in range(count):
        gain = np.float32((FIRST_BLUR * 2 ** (level / STEPS)) ** 4)
        responses[level, 0] = responses[level, rows - 1] = 0
        for y in range(1, rows - 1):
            above, here, below = levels[level, y - 1], levels[level, y], levels[level, y + 1]
            row = responses[level, y]
            for x in range(columns - 2):
                twice = here[x + 1] + here[x + 1]
                xx = here[x] + here[x + 2] - twice
                yy = above[x + 1] + below[x + 1] - twice
                xy = (above[x] + below[x + 2] - above[x + 2] - below[x]) * np.float32(0.25)
                row[x + 1] = (xx * yy - xy * xy) * gain
            row[0] = row[columns - 1] = 0
    return responses


@compiled
def _peaks(levels: Floats, responses: Floats) -> Floats:
    _, rows, columns = responses.shape
    blobs = np.empty((rows * columns // 4, 4), np.float32)
    is_peak = np.empty(columns, np.bool_)
    count = 0
    for level in range(1, STEPS + 1):
        finer, plane, coarser = responses[level - 1], responses[level], responses[level + 1]
        for y in range(2, rows - 2):
            _mark_peaks(plane[y - 1], plane[y], plane[y + 1], finer[y], coarser[y], is_peak)
            for x in range(2, columns - 2):
                if is_peak[x] and count < len(blobs):
                    peak = plane[y, x]
                    below, above = _highest_around(finer, y, x), _highest_around(coarser, y, x)
                    if peak > below and peak >= above:
                        grey = levels[level]
                        surround = grey[y, x - 1] + grey[y, x + 1] + grey[y - 1, x] + grey[y + 1, x]
                        blobs[count, X] = x + summit(plane[y, x - 1], peak, plane[y, x + 1])
                        blobs[count, Y] = y + summit(plane[y - 1, x], peak, plane[y + 1, x])
                        blobs[count, LEVEL] = level + summit(below, peak, above)
                        blobs[count, CONTRAST] = np.sqrt(peak) * (1 if 4 * grey[y, x] > surround else -1)
                        count += 1
    return blobs[:count].copy()


@compiled
def _mark_peaks(
    above: Floats, here: Floats, below: Floats, finer: Floats, coarser: Floats, is_peak: NDArray[np.bool_]
) -> None:
    """The test against the ten nearest neighbours, without branches so that it vectorises."""
    floor = np.float32(FAINTEST**2)
    for x in range(len(here) - 2):
        value = here[x + 1]
        before = (value > above[x]) & (value > above[x + 1]) & (value > above[x + 2]) & (value > here[x])
        after = (value >= below[x]) & (value >= below[x + 1]) & (value >= below[x + 2])
        across = (value > finer[x + 1]) & (value >= coarser[x + 1])
        is_peak[x + 1] = before & after & across & (value >= here[x + 2]) & (value > floor)


@compiled
def _highest_around(plane: Floats, y: int, x: int) -> float:
    highest: float = plane[y, x]
    for row in range(y - 1, y + 2):
        for column in range(x - 1, x + 2):
            highest = max(highest, plane[row, column])
    return highest


@compiled
def summit(before: float, peak: float, after: float) -> float:
    """How far from the middle one a parabola through three values has its top."""
    return 0.5 * (before - after) / (before + after - 2 * peak)
