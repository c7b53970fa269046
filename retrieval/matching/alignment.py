"""Laying one picture over another, and improving the fit from their pixels."""

import math
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.compiled import compiled
from retrieval.matching import geometry
from retrieval.matching.windows import PITCH, Windows, compared, detail
from retrieval.metric import Doubles, Floats

LEAST_PIXELS, MOST_PIXELS = 56 * 56, 160 * 128
"""The area of a comparison."""
SMALLEST_OVERLAP = 100
"""In the pixels of either picture."""
STEEPEST = 4
"""How many times farther away one end of the overlap may be than the other."""
ENLARGEMENT = 1.3
"""How much finer than the coarser picture a comparison may be."""


class Picture:
    """A grey picture that can be sampled at any size."""

    def __init__(self, grey: NDArray[np.uint8]) -> None:
        self.side = max(grey.shape)
        self.size = np.array(grey.shape[::-1]) / self.side
        self._halvings = [grey]

    @classmethod
    def read(cls, file: bytes) -> Self:
        return cls(np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8))

    def sampled(self, where: Doubles, shape: tuple[int, int], step: float) -> Floats:
        """`where` takes each pixel of the result into this picture, about `step` from its neighbour."""
        level = max(0, math.floor(math.log2(step * self.side) + 0.2))
        halvings = self._halvings
        while len(halvings) <= level:
            halvings = self._halvings = [*halvings, np.asarray(cv2.pyrDown(halvings[-1]), np.uint8)]
        zoom, shift = self.side / 2**level, -0.5 / 2**level
        warp = geometry.scaling(zoom, zoom, (shift, shift)) @ where
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        warped = cv2.warpPerspective(halvings[level], warp, shape[::-1], flags=flags, borderMode=border)
        return warped.astype(np.float32)


class Comparison(NamedTuple):
    """Two pictures, drawn on a canvas that covers their overlap."""

    to_query: Doubles
    """From the stored picture."""
    overlap: Doubles
    """A polygon in the stored picture."""
    canvas: Doubles
    """From a pixel of the canvas to the stored picture."""
    inside: Floats
    """The share of each window that lies in the overlap."""
    windows: Windows
    sharpness: float
    """Pixels of the coarser picture to one of the canvas, up to 1."""
    greys: Floats
    """The pixels of the overlap in each picture, (2, pixels)."""
    details: tuple[Floats, Floats]
    """Of each picture, on the canvas."""


def compare(
    query: Picture, stored: Picture, to_query: Doubles, is_negative: bool, within: Doubles
) -> Comparison | None:
    """Compare the polygon `within` of the stored picture. None if the fit is not a sane one."""
    overlap = geometry.clipped(within, geometry.edges(query.size, to_query))
    area = geometry.area(overlap)
    if area * stored.side**2 < SMALLEST_OVERLAP:
        return None
    depths = overlap @ to_query[2, :2] + to_query[2, 2]
    zoom = math.sqrt(geometry.area(geometry.moved(overlap, to_query)) / area)
    if depths.max() > STEEPEST * depths.min() or area * (zoom * query.side) ** 2 < SMALLEST_OVERLAP:
        return None
    low, extent = overlap.min(axis=0), np.ptp(overlap, axis=0)
    resolution = min(stored.side, zoom * query.side)
    finest = area * (ENLARGEMENT * resolution) ** 2
    step = math.sqrt(max(area, extent.prod() / 3) / max(LEAST_PIXELS, min(MOST_PIXELS, finest)))
    columns, rows = (PITCH * max(3, round(length / step / PITCH)) for length in extent)
    steps = extent / (columns, rows)
    canvas = geometry.scaling(steps[0], steps[1], low + steps / 2)
    mask = np.zeros((rows, columns), np.float32)
    cv2.fillConvexPoly(mask, np.rint(((overlap - low) / steps - 0.5) * 16).astype(np.int32), (1,), shift=4)
    blur = max(step, 1.3 / resolution)  # the sharper picture is softened to match the other
    ours = stored.sampled(canvas, (rows, columns), step)
    theirs = query.sampled(to_query @ canvas, (rows, columns), blur * zoom)
    squares = cv2.resize(mask, (columns // PITCH, rows // PITCH), interpolation=cv2.INTER_AREA)
    inside = (squares[1:, 1:] + squares[1:, :-1] + squares[:-1, 1:] + squares[:-1, :-1]) / 4
    details = detail(ours) * mask, detail(theirs) * (-mask if is_negative else mask)
    greys = np.stack([ours[::2, ::2][mask[::2, ::2] > 0], theirs[::2, ::2][mask[::2, ::2] > 0]])
    sharpness = min(1.0, step * resolution)
    shares = np.asarray(inside, np.float32)
    return Comparison(to_query, overlap, canvas, shares, compared(*details), sharpness, greys, details)


def improved(comparison: Comparison, weights: Floats) -> tuple[Doubles, float]:
    """A better `to_query`, from where the windows slid to, and by how many pixels it moves the canvas's corners."""
    windows = comparison.windows
    rows, columns = windows.likeness.shape
    radius = PITCH * (max(rows, columns) + 1) / 2
    middle = PITCH * (np.array([columns, rows]) + 1) / 2
    trust = np.clip(2 * windows.likeness - 1, 0, 1) ** 2 * comparison.inside * weights
    terms: NDArray[Any] = np.zeros(8)
    for tolerance in (3.0, 1.5, 1.0, 0.7):
        terms = np.linalg.solve(*_normal_equations(windows, trust, terms, tolerance))
    change = np.eye(3) + np.append(terms, 0).reshape(3, 3) / radius
    centred = comparison.canvas @ geometry.scaling(radius, radius, middle - 0.5)
    corners = geometry.rectangle(2 * middle / radius) - middle / radius
    movement = radius * np.abs(geometry.moved(corners, change) - corners).max()
    return comparison.to_query @ centred @ change @ geometry.inverse(centred), float(movement)


@compiled
def _normal_equations(
    windows: Windows, trust: Floats, terms: Doubles, tolerance: float
) -> tuple[Doubles, Doubles]:
    """Of least squares for the eight terms of a small homography. Windows that `terms` miss count for less."""
    rows, columns = trust.shape
    radius = (max(rows, columns) + 1) / 2
    matrix, vector, by_x, by_y = np.zeros((8, 8)), np.zeros(8), np.zeros(8), np.zeros(8)
    for row in range(rows):
        for column in range(columns):
            if trust[row, column] == 0:
                continue
            x, y = (column - (columns - 1) / 2) / radius, (row - (rows - 1) / 2) / radius
            by_x[0], by_x[1], by_x[2], by_x[6], by_x[7] = x, y, 1, -x * x, -x * y
            by_y[3], by_y[4], by_y[5], by_y[6], by_y[7] = x, y, 1, -x * y, -y * y
            dx, dy = np.float64(windows.shifts[row, column, 0]), np.float64(windows.shifts[row, column, 1])
            stiffness = windows.stiffness[row, column]
            xx, xy, yy = stiffness[0], stiffness[1], stiffness[2]
            miss_x, miss_y = dx, dy
            for i in range(8):
                miss_x, miss_y = miss_x - by_x[i] * terms[i], miss_y - by_y[i] * terms[i]
            miss = (xx * miss_x**2 + 2 * xy * miss_x * miss_y + yy * miss_y**2) / (xx + yy + 1e-6)
            weight = trust[row, column] / (1 + 2 * miss / tolerance**2) ** 2
            for i in range(8):
                pull_x, pull_y = (
                    weight * (xx * by_x[i] + xy * by_y[i]),
                    weight * (xy * by_x[i] + yy * by_y[i]),
                )
                vector[i] += pull_x * dx + pull_y * dy
                for j in range(8):
                    matrix[i, j] += pull_x * by_x[j] + pull_y * by_y[j]
    for i in range(8):  # with little to go on, change little, and the perspective least
        matrix[i, i] += 0.004 if i < 6 else 0.02
    return matrix, vector
