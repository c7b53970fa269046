"""Comparing two aligned pictures window by window, while each window may slide a little."""

from typing import NamedTuple

import cv2
import numpy as np

from retrieval.compiled import compiled
from retrieval.metric import Floats

PITCH = 8
"""Pixels from one window to the next. A window is twice as wide."""
REACH = 3
"""How far a window may slide."""
FINE, COARSE = 0.9, 2.6
"""Detail is the difference between two blurs. Noise lies below it, and light and shade above."""
SOFTNESS = 3.0
"""Detail above so many grey levels is compressed, so that one hard edge does not decide for its window."""


class Windows(NamedTuple):
    """The first two axes of each array are the windows' rows and columns."""

    likeness: Floats
    """The correlation where it is highest."""
    shifts: Floats
    """Where that is: x and y in pixels."""
    stiffness: Floats
    """How fast the correlation falls from there, as xx, xy and yy. Along a straight edge it does not fall."""
    rival: Floats
    """The highest correlation at any shift that is not next to that one."""
    contrast: Floats
    """The detail of each picture, in compressed grey levels."""


def detail(grey: Floats) -> Floats:
    fine = cv2.GaussianBlur(grey, (5, 5), FINE, borderType=cv2.BORDER_REPLICATE)
    band = fine - cv2.GaussianBlur(grey, (13, 13), COARSE, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(band / np.sqrt(1 + np.abs(band) / np.float32(SOFTNESS)), np.float32)


def compared(fixed: Floats, sliding: Floats) -> Windows:
    """Both hold detail, have the same shape, and are a whole number of pitches wide and high."""
    padded = np.asarray(
        cv2.copyMakeBorder(sliding, REACH, REACH, REACH, REACH, cv2.BORDER_REPLICATE), np.float32
    )
    return _peaks(_products(fixed, padded), _energies(fixed), _energies(padded))


def _energies(image: Floats) -> Floats:
    """The mean square of the window that starts at each pixel."""
    return np.asarray(cv2.boxFilter(image * image, -1, (2 * PITCH, 2 * PITCH), anchor=(0, 0)), np.float32)


@compiled
def _products(fixed: Floats, padded: Floats) -> Floats:
    """The sum of products in each square of one pitch, for each shift."""
    rows, columns, shifts = fixed.shape[0] // PITCH, fixed.shape[1] // PITCH, 2 * REACH + 1
    sums = np.empty((rows, columns, shifts, shifts), np.float32)
    line = np.empty(fixed.shape[1], np.float32)
    for row in range(rows):
        for down in range(shifts):
            ours, theirs = fixed[row * PITCH :], padded[row * PITCH + down :]
            for across in range(shifts):
                for x in range(len(line)):
                    total = np.float32(0)
                    for y in range(PITCH):
                        total += ours[y, x] * theirs[y, np.uint64(x + across)]
                    line[x] = total
                for column in range(columns):
                    total = np.float32(0)
                    for x in range(PITCH):
                        total += line[np.uint64(column * PITCH + x)]
                    sums[row, column, down, across] = total
    return sums


@compiled
def _peaks(products: Floats, fixed_energies: Floats, padded_energies: Floats) -> Windows:
    rows, columns, shifts = products.shape[0] - 1, products.shape[1] - 1, 2 * REACH + 1
    likeness, rivals = np.empty((2, rows, columns), np.float32)
    moves, contrast = np.empty((rows, columns, 2), np.float32), np.empty((rows, columns, 2), np.float32)
    stiffness, scores = np.zeros((rows, columns, 3), np.float32), np.empty((shifts, shifts), np.float32)
    for row in range(rows):
        for column in range(columns):
            top, left = row * PITCH, column * PITCH
            ours, theirs = abs(fixed_energies[top, left]), padded_energies[top:, left:]
            best, y, x = -9.0, 0, 0
            for down in range(shifts):
                for across in range(shifts):
                    total = products[row, column, down, across] + products[row, column + 1, down, across]
                    total += (
                        products[row + 1, column, down, across] + products[row + 1, column + 1, down, across]
                    )
                    norm = np.sqrt(ours * abs(theirs[down, across])) + np.float32(0.02)
                    scores[down, across] = total / (np.float32(4 * PITCH * PITCH) * norm)
                    # Of equal shifts, as along an edge, the shortest wins.
                    merit = scores[down, across] - 0.004 * ((down - REACH) ** 2 + (across - REACH) ** 2)
                    if merit > best:
                        best, y, x = merit, down, across
            rival = np.float32(-1)
            for down in range(shifts):
                for across in range(shifts):
                    if (down - y) ** 2 + (across - x) ** 2 > 5:
                        rival = max(rival, scores[down, across])
            likeness[row, column], rivals[row, column] = scores[y, x], rival
            contrast[row, column, 0], contrast[row, column, 1] = np.sqrt(ours), np.sqrt(abs(theirs[y, x]))
            _summit(scores, y, x, moves[row, column], stiffness[row, column])
    return Windows(likeness, moves, stiffness, rivals, contrast)


@compiled
def _summit(scores: Floats, y: int, x: int, shift: Floats, stiffness: Floats) -> None:
    """Fit a paraboloid about the best score, or about its neighbour if it lies at the end of the reach."""
    y, x = min(max(y, 1), 2 * REACH - 1), min(max(x, 1), 2 * REACH - 1)
    xx = max(0.0, 2 * scores[y, x] - scores[y, x - 1] - scores[y, x + 1])
    yy = max(0.0, 2 * scores[y, x] - scores[y - 1, x] - scores[y + 1, x])
    xy = (scores[y - 1, x + 1] + scores[y + 1, x - 1] - scores[y - 1, x - 1] - scores[y + 1, x + 1]) / 4
    xy = min(max(xy, -np.sqrt(xx * yy)), np.sqrt(xx * yy))
    along_x, along_y = (scores[y, x + 1] - scores[y, x - 1]) / 2, (scores[y + 1, x] - scores[y - 1, x]) / 2
    stiffness[0], stiffness[1], stiffness[2] = xx, xy, yy
    xx, yy = xx + 0.01, yy + 0.01
    determinant = xx * yy - xy * xy
    shift[0] = x - REACH + min(max((yy * along_x - xy * along_y) / determinant, -1.5), 1.5)
    shift[1] = y - REACH + min(max((xx * along_y - xy * along_x) / determinant, -1.5), 1.5)
