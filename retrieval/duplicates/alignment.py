"""Where one picture lies in another, to a fraction of a pixel (Lucas and Kanade, 1981).

A copy is scaled and shifted along each axis, and never tilted, so its place is a box. Two shots from a camera
in the hand differ by more than that, and fail to line up.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from retrieval.compiled import compiled
from retrieval.duplicates.boxes import Box, Pixels

MOST_STEPS = 12
LEAST_GAIN = 0.03
"""The share of the error that a step must remove."""
SAMPLED_PIXELS, FEWEST_PIXELS = 20_000, 16
DAMPING = np.diag([0.02, 0.02, 0.02, 0.02, 1, 1e-6])
"""Holds an edge still where the picture has nothing to place it by."""
LEAST_VARIANCE = 25
"""Noise does not count against pictures that are almost plain."""


def resized(pixels: Pixels, columns: float, rows: float) -> Pixels:
    size = max(round(columns), 1), max(round(rows), 1)
    if size == pixels.shape[1::-1]:
        return pixels
    # Pillow's filter leaves less aliasing than OpenCV's average by area, which a comparison would take for change.
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC, reducing_gap=3))


def at_one_scale(first: Pixels, second: Pixels, place: Box, most_pixels: float) -> tuple[Pixels, Pixels]:
    """Both pictures with pixels of one size: that of the coarser, or larger if `most_pixels` demands it."""
    columns = min(first.shape[1], second.shape[1] / place.width)
    rows = min(first.shape[0], second.shape[0] / place.height)
    scale = min(1, np.sqrt(most_pixels / (columns * rows)))
    columns, rows = columns * scale, rows * scale
    return resized(first, columns, rows), resized(second, columns * place.width, rows * place.height)


def refined(first: Pixels, second: Pixels, place: Box, region: Box) -> tuple[Box, float]:
    """A better `place` of the second grey picture in the first, and the share of variance left unexplained.

    The pictures have one scale, and the given place is right to within about two pixels. Only `region` of the
    first is looked at.
    """
    rows, columns = region.slices(first.shape, inset=2)
    smooth = [cv2.GaussianBlur(grey.astype(np.float32), (5, 5), 1) for grey in (first, second)]
    window = rows.start, rows.stop, columns.start, columns.stop
    stride = max(1, round(first.size * region.area / SAMPLED_PIXELS))
    sides = np.tile(first.shape[::-1], 2)
    edges = np.array(place, np.float64)
    least = np.inf
    for _ in range(MOST_STEPS):
        sums = _products(smooth[0], smooth[1], edges, window, stride)
        count = sums[5, 5]
        if count < FEWEST_PIXELS:
            break
        system, target = sums[:6, :6] + count * DAMPING, sums[:6, 6]
        lighting = np.linalg.solve(system[4:, 4:], target[4:])
        variance = sums[4, 4] - sums[4, 5] ** 2 / count
        unexplained = (sums[6, 6] - lighting @ target[4:]) / (variance + count * LEAST_VARIANCE)
        # A step that hardly helps is not taken, or an edge with little to hold it would drift with the noise.
        if unexplained > least * (1 - LEAST_GAIN):
            break
        place, least = Box(*edges.tolist()), unexplained
        step = np.linalg.solve(system, target)
        if step @ target - lighting @ target[4:] <= LEAST_GAIN * (sums[6, 6] - lighting @ target[4:]):
            break
        edges += (step[:4] / max(1 + step[4], 0.5)).clip(-1.5, 1.5) / sides
    return place, least if np.isfinite(least) else 0


def laid_over(first: Pixels, second: Pixels, place: Box) -> Pixels:
    """The second picture on the pixels of the first."""
    rows, columns = first.shape[:2]
    if first.shape == second.shape and place.departure * max(rows, columns) < 0.05:
        return second
    across, down = place.width * columns / second.shape[1], place.height * rows / second.shape[0]
    matrix = np.array(
        [[across, 0, place.left * columns + (across - 1) / 2], [0, down, place.top * rows + (down - 1) / 2]]
    )
    laid = cv2.warpAffine(
        second, matrix, (columns, rows), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(laid, np.uint8)


@compiled
def _products(
    first: np.ndarray,
    second: np.ndarray,
    edges: NDArray[np.float64],
    window: tuple[int, int, int, int],
    stride: int,
) -> NDArray[np.float64]:
    """Sums of products (7, 7) of: the effect of moving each edge, the grey level, 1, and the difference."""
    rows, columns = first.shape
    other_rows, other_columns = second.shape
    top, bottom, left, right = window
    sums = np.zeros((7, 7))
    terms = np.ones(7)
    for y in range(max(top, 1), min(bottom, rows - 1)):
        down = ((y + 0.5) / rows - edges[1]) / (edges[3] - edges[1])
        v = down * other_rows - 0.5
        for x in range(max(left, 1) + y * y * 7919 % 104729 % stride, min(right, columns - 1), stride):
            across = ((x + 0.5) / columns - edges[0]) / (edges[2] - edges[0])
            u = across * other_columns - 0.5
            if not (1 <= u < other_columns - 2 and 1 <= v < other_rows - 2):
                continue
            column, row = int(u), int(v)
            upper = second[row, column] + (u - column) * (second[row, column + 1] - second[row, column])
            lower = second[row + 1, column] + (u - column) * (
                second[row + 1, column + 1] - second[row + 1, column]
            )
            slope_x, slope_y = (
                (first[y, x + 1] - first[y, x - 1]) / 2,
                (first[y + 1, x] - first[y - 1, x]) / 2,
            )
            terms[0], terms[1] = slope_x * (1 - across), slope_y * (1 - down)
            terms[2], terms[3] = slope_x * across, slope_y * down
            terms[4], terms[6] = first[y, x], upper + (v - row) * (lower - upper) - first[y, x]
            for i in range(7):
                for j in range(7):
                    sums[i, j] += terms[i] * terms[j]
    return sums
