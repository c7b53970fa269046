"""What lies around a blob: its main direction, and histograms of gradient directions as in SIFT (Lowe 2004).

A dark blob is read as its negative, so that a picture and its negative have the same histograms.
"""

import math

import numpy as np
from numpy.typing import NDArray

from features.compiled import compiled
from features.descriptor import Floats
from features.keypoints.blobs import CONTRAST, LEVEL, X, Y, summit
from features.keypoints.scale_space import FIRST_BLUR, STEPS

CELLS, BINS = 4, 8
LENGTH = CELLS * CELLS * BINS
MIRRORED = np.arange(LENGTH).reshape(CELLS, CELLS, BINS)[::-1, :, -np.arange(BINS)].ravel()
"""The order in which a blob's mirror image has the same values."""

SIDE, SPACING = 18, 0.78
"""The samples along a patch, and the distance between them in multiples of the blob's size."""
COMPASS_SIDE, COMPASS_SPACING, COMPASS_BINS = 12, 0.9, 32
"""The same for the smaller patch that gives the direction."""


def _bell(side: int, width: float) -> Floats:
    """Gaussian weights for the samples of a patch, and 0 for the outermost, which have no gradient."""
    line = np.exp(-0.5 * ((np.arange(side) - (side - 1) / 2) / width) ** 2)
    line[[0, -1]] = 0
    return np.outer(line, line).astype(np.float32).ravel()


_WEIGHTS, _COMPASS_WEIGHTS = _bell(SIDE, 7.0), _bell(COMPASS_SIDE, 2.3)


@compiled
def directions(levels: Floats, blobs: Floats, rival: float) -> tuple[NDArray[np.intp], Floats]:
    """Rows of `blobs` and their directions in radians. One comes twice if a second is `rival` times as strong."""
    rows, angles = np.empty(2 * len(blobs), np.intp), np.empty(2 * len(blobs), np.float32)
    patch, strengths, turns = np.zeros((3, COMPASS_SIDE**2), np.float32)
    votes, smooth = np.empty(COMPASS_BINS + 2), np.empty(COMPASS_BINS)
    count = 0
    for n in range(len(blobs)):
        _sample(levels, blobs[n], 0.0, COMPASS_SPACING, COMPASS_SIDE, patch)
        _gradients(patch, COMPASS_SIDE, strengths, turns)
        votes[:] = 0
        for i in range(COMPASS_SIDE, len(patch) - COMPASS_SIDE):
            place, weight = turns[i] * COMPASS_BINS, strengths[i] * _COMPASS_WEIGHTS[i]
            low = int(place)
            votes[low % COMPASS_BINS] += weight * (low + 1 - place)
            votes[(low + 1) % COMPASS_BINS] += weight * (place - low)
        for i in range(COMPASS_BINS):
            smooth[i] = 0
            for offset in range(-3, 4):
                smooth[i] += (4 - abs(offset)) * votes[(i + offset) % COMPASS_BINS]
        bar = 0.0
        for _ in range(2):
            best, angle = _highest_peak(smooth, bar)
            if best < 0:
                break
            rows[count], angles[count] = n, angle
            count += 1
            bar = rival * smooth[best]
            smooth[best] = np.nan  # neither it nor its neighbours can now be a peak
    return rows[:count], angles[:count]


@compiled
def _highest_peak(votes: NDArray[np.float64], bar: float) -> tuple[int, float]:
    best, angle = -1, 0.0
    for i in range(COMPASS_BINS):
        before, after = votes[i - 1], votes[(i + 1) % COMPASS_BINS]
        if votes[i] > bar and votes[i] > before and votes[i] >= after:
            best, bar = i, votes[i]
            angle = (i + summit(before, votes[i], after)) * 2 * math.pi / COMPASS_BINS
    return best, angle


@compiled
def histograms(levels: Floats, blobs: Floats, angles: Floats) -> Floats:
    """Shape (blobs, LENGTH). Each row has unit length, and holds square roots (Arandjelović and Zisserman 2012)."""
    result = np.empty((len(blobs), LENGTH), np.float32)
    patch, strengths, turns = np.zeros((3, SIDE**2), np.float32)
    # Both have a spare cell at each end, which takes the share of the samples that lie beyond the outer centres.
    line = np.empty((CELLS + 2) * BINS, np.float32)
    grid = np.empty((CELLS + 2, CELLS * BINS), np.float32)
    for n in range(len(blobs)):
        _sample(levels, blobs[n], float(angles[n]), SPACING, SIDE, patch)
        _gradients(patch, SIDE, strengths, turns)
        grid[:] = 0
        for y in range(1, SIDE - 1):
            line[:] = 0
            for x in range(1, SIDE - 1):
                i = y * SIDE + x
                _vote(line, x, turns[i], strengths[i] * _WEIGHTS[i])
            cell, share = _cell(y)
            for i in range(CELLS * BINS):
                grid[cell, i] += line[BINS + i] * (np.float32(1) - share)
                grid[cell + 1, i] += line[BINS + i] * share
        values = grid[1:-1].ravel()
        gain = np.float32(1 / (values.sum() + 1e-9))
        for i in range(LENGTH):
            result[n, i] = np.sqrt(values[i] * gain)
    return result


@compiled
def _cell(sample: int) -> tuple[int, np.float32]:
    """The first of the two cells that share a sample, and the share of the second."""
    place = np.float32((sample - 0.5) * (CELLS / (SIDE - 2)) + 0.5)
    return int(place), place - np.float32(int(place))


@compiled
def _vote(line: Floats, x: int, turn: np.float32, weight: np.float32) -> None:
    cell, share = _cell(x)
    place = turn * np.float32(BINS)
    upper = weight * (place - np.float32(int(place)))
    lower = weight - upper
    first = np.uint32(cell * BINS + int(place) % BINS)
    second = np.uint32(cell * BINS + (int(place) + 1) % BINS)
    line[first] += lower - lower * share
    line[second] += upper - upper * share
    line[first + np.uint32(BINS)] += lower * share
    line[second + np.uint32(BINS)] += upper * share


@compiled
def _sample(levels: Floats, blob: Floats, angle: float, spacing: float, side: int, patch: Floats) -> None:
    """Fill `patch` with a turned square of samples around a blob. Past the edge, the picture's last pixels repeat."""
    image = levels[max(0, round(blob[LEVEL]) - 1)]
    pixels, width = image.ravel(), np.uint32(image.shape[1])
    right, bottom = np.float32(image.shape[1] - 1.001), np.float32(image.shape[0] - 1.001)
    step = spacing * FIRST_BLUR * 2 ** (blob[LEVEL] / STEPS)
    cos, sin = np.float32(step * math.cos(angle)), np.float32(step * math.sin(angle))
    sign, middle, one = np.sign(blob[CONTRAST]), np.float32((side - 1) / 2), np.uint32(1)
    for row in range(side):
        v = np.float32(row) - middle
        x0, y0 = blob[X] - middle * cos - v * sin, blob[Y] - middle * sin + v * cos
        for column in range(side):
            x = min(max(x0 + np.float32(column) * cos, np.float32(0)), right)
            y = min(max(y0 + np.float32(column) * sin, np.float32(0)), bottom)
            left, top = np.uint32(x), np.uint32(y)
            across, down = x - np.float32(left), y - np.float32(top)
            at = top * width + left
            upper = pixels[at] + (pixels[at + one] - pixels[at]) * across
            lower = pixels[at + width] + (pixels[at + width + one] - pixels[at + width]) * across
            patch[np.uint32(row * side + column)] = sign * (upper + (lower - upper) * down)


@compiled
def _gradients(patch: Floats, side: int, strengths: Floats, turns: Floats) -> None:
    """The direction of each gradient in turns, and the root of its length, so that no hard edge drowns the rest."""
    above, below, left, right = patch, patch[2 * side :], patch[side - 1 :], patch[side + 1 :]
    strengths, turns = strengths[side:], turns[side:]
    for i in range(len(below)):
        dx, dy = right[i] - left[i], below[i] - above[i]
        strengths[i] = np.sqrt(np.sqrt(dx * dx + dy * dy))
        # A cubic that is within 0.3° of the arctangent, and that vectorises.
        slant = (abs(dy) - abs(dx)) / (abs(dy) + abs(dx) + np.float32(1e-9))
        turn = np.float32(0.125) + slant * (np.float32(0.1555) - np.float32(0.0305) * slant * slant)
        turn = np.float32(0.5) - turn if dx < 0 else turn
        turns[i] = np.float32(1) - turn if dy < 0 else turn
