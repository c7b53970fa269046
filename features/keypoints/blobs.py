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
ROUNDNESS = 0.06
"""The least determinant, over the square of the trace. A longer blob is part of a line, and has no fixed place."""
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
    blobs, count = np.empty((rows * columns // 4, 4), np.float32), 0
    marks = np.zeros(8 * (rows * columns // 8 + 1), np.bool_)
    for level in range(1, STEPS + 1):
        _mark_peaks(
            responses[level - 1].ravel(),
            responses[level].ravel(),
            responses[level + 1].ravel(),
            columns,
            marks,
        )
        for at in _marked(marks):
            y, x = divmod(at, columns)
            if not (2 <= y < rows - 2 and 2 <= x < columns - 2 and count < len(blobs)):
                continue
            peak = responses[level, y, x]
            finer, coarser = (
                _highest_around(responses, level - 1, y, x),
                _highest_around(responses, level + 1, y, x),
            )
            across, down = (
                levels[level, y, x - 1] + levels[level, y, x + 1],
                levels[level, y - 1, x] + levels[level, y + 1, x],
            )
            curvature = (4 * levels[level, y, x] - across - down) * (FIRST_BLUR * 2 ** (level / STEPS)) ** 2
            if peak > finer and peak >= coarser and peak > ROUNDNESS * curvature**2:
                blobs[count, X] = x + summit(responses[level, y, x - 1], peak, responses[level, y, x + 1])
                blobs[count, Y] = y + summit(responses[level, y - 1, x], peak, responses[level, y + 1, x])
                blobs[count, LEVEL] = level + summit(finer, peak, coarser)
                blobs[count, CONTRAST] = np.copysign(np.sqrt(peak), curvature)
                count += 1
    return blobs[:count].copy()


@compiled
def _mark_peaks(finer: Floats, plane: Floats, coarser: Floats, width: int, marks: NDArray[np.bool_]) -> None:
    """Test each pixel against its ten nearest neighbours, without branches so that the loop vectorises."""
    above, here, below, floor = plane, plane[width:], plane[2 * width :], np.float32(FAINTEST**2)
    finer, coarser, marks = finer[width + 1 :], coarser[width + 1 :], marks[width + 1 :]
    for i in range(len(below) - 2):
        value = here[i + 1]
        before = (value > above[i]) & (value > above[i + 1]) & (value > above[i + 2]) & (value > here[i])
        after = (
            (value >= here[i + 2]) & (value >= below[i]) & (value >= below[i + 1]) & (value >= below[i + 2])
        )
        marks[i] = before & after & (value > finer[i]) & (value >= coarser[i]) & (value > floor)


@compiled
def _marked(marks: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Where the marks are. They are few, so eight are tested at once."""
    places, count = np.empty(len(marks) // 2 + 8, np.intp), 0
    for n, eight in enumerate(marks.view(np.uint64)):
        if eight:
            for at in range(8 * n, 8 * n + 8):
                places[count] = at
                count += marks[at]
    return places[:count]


@compiled
def _highest_around(responses: Floats, level: int, y: int, x: int) -> float:
    highest: float = responses[level, y, x]
    for row in range(y - 1, y + 2):
        for column in range(x - 1, x + 2):
            highest = max(highest, responses[level, row, column])
    return highest


@compiled
def summit(before: float, peak: float, after: float) -> float:
    """How far from the middle one a parabola through three values has its top."""
    return 0.5 * (before - after) / (before + after - 2 * peak)
