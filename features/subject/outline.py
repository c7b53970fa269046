"""The subject's shape: which way its edges run in each part of it, after Dalal and Triggs's HOG.

The grid is laid over the subject and not over the picture, so neither its place nor its size matters.
"""

from typing import NamedTuple

import cv2
import numpy as np

from features.compiled import compiled
from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame
from features.subject.finding import subject_map

ROWS = ("top", "upper", "lower", "bottom")
COLUMNS = ("side", "middle")
"""The grid has four columns, and is folded so that a subject may face either way."""
DIRECTIONS = 8
REACH = 1.9
"""How far the grid reaches from the centre of the subject's edges, in standard deviations."""
NOISE = 4
"""The step, in grey levels, that is not taken as a sign of the subject."""
BORDER = 2
"""Pixels of the small image in which an edge is taken to be the picture's frame."""

_CELLS = len(ROWS)
_PLACES = tuple(f"{row} {column}" for row in ROWS for column in COLUMNS)
_MIRRORED = -np.arange(DIRECTIONS) % DIRECTIONS


class Span(NamedTuple):
    """Where the grid lies along one side of the small image, in pixels."""

    start: float
    length: float

    def pooling(self, pixels: int) -> Floats:
        """How much each pixel counts for each cell, shape (cells, pixels). Neighbouring cells overlap."""
        place = (np.arange(pixels) + 0.5 - self.start) / self.length * _CELLS - 0.5
        return np.exp(-1.65 * (place - np.arange(_CELLS)[:, None]) ** 2, dtype=np.float32)


def outline(frame: Frame) -> Floats:
    """Edge strength in 8 places × 8 directions, then how far each place differs from its mirror image: (72,)."""
    cells, _, _ = _grid(frame)
    # The power keeps one strong edge from outweighing the rest of the shape.
    cells = (cells / (cells.mean() + 1)) ** 0.4
    left, right = cells[:, : len(COLUMNS)], cells[:, ::-1][:, : len(COLUMNS), _MIRRORED]
    return np.concatenate([(left + right) / 2, np.abs(left - right).mean(axis=2)], axis=None)


def _grid(frame: Frame) -> tuple[Floats, Span, Span]:
    """Edge strength by (row, column, direction of the gradient), and the grid's place down and across."""
    tensor, steps = _colour_gradients(frame.small)
    evidence = np.maximum(steps - NOISE, 0) * frame.shared(subject_map) ** 0.6
    inner = np.zeros_like(evidence)
    inner[BORDER:-BORDER, BORDER:-BORDER] = evidence[BORDER:-BORDER, BORDER:-BORDER]
    down, across = _span(inner.sum(axis=1)), _span(inner.sum(axis=0))

    cosines, sines = (cv2.GaussianBlur(part, (5, 5), 1) for part in tensor)
    by_direction = _by_direction(cosines, sines, cv2.phase(cosines, sines))
    rows, columns = steps.shape
    by_row = down.pooling(rows) @ by_direction.reshape(rows, -1)
    return across.pooling(columns) @ by_row.reshape(_CELLS, columns, DIRECTIONS), down, across


def _span(profile: Floats) -> Span:
    shares = profile.astype(np.float64) + 1e-3  # With no edges at all, the grid covers the picture.
    shares /= shares.sum()
    places = np.arange(len(shares)) + 0.5
    centre = shares @ places
    reach = REACH * (np.sqrt(shares @ (places - centre) ** 2) + 0.5)
    return Span(centre - reach, 2 * reach)


@compiled
def _colour_gradients(rgb: Pixels) -> tuple[Floats, Floats]:
    """The squared gradient as a vector at twice its angle (2, rows, columns), and its size (rows, columns).

    Doubling the angle makes opposite gradients add up, so dark on light has the outline of light on dark.
    """
    rows, columns = rgb.shape[:2]
    tensor, steps = np.zeros((2, rows, columns), np.float32), np.zeros((rows, columns), np.float32)
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            xx = yy = xy = np.int64(0)
            for channel in range(3):
                dx = np.int64(rgb[y, x + 1, channel]) - np.int64(rgb[y, x - 1, channel])
                dy = np.int64(rgb[y + 1, x, channel]) - np.int64(rgb[y - 1, x, channel])
                xx, yy, xy = xx + dx * dx, yy + dy * dy, xy + dx * dy
            tensor[0, y, x], tensor[1, y, x] = (xx - yy) / 3, 2 * xy / 3
            steps[y, x] = np.sqrt(np.float32(xx + yy) / np.float32(3))
    return tensor, steps


@compiled
def _by_direction(cosines: Floats, sines: Floats, doubled_angles: Floats) -> Floats:
    """Each pixel's edge strength, shared between its two nearest directions: (rows, columns, directions)."""
    strengths = np.zeros((*cosines.shape, DIRECTIONS), np.float32)
    for y, x in np.ndindex(cosines.shape):
        strength = np.sqrt(np.sqrt(cosines[y, x] ** 2 + sines[y, x] ** 2))
        place = doubled_angles[y, x] * (DIRECTIONS / (2 * np.pi))
        below = int(place)
        strengths[y, x, below % DIRECTIONS] = strength * (below + 1 - place)
        strengths[y, x, (below + 1) % DIRECTIONS] = strength * (place - below)
    return strengths


def _overlay(frame: Frame) -> Pixels:
    """The grid on the dimmed picture, with a stroke along each direction as long as its edges are strong."""
    cells, down, across = _grid(frame)
    zoom = frame.rgb.shape[1] / frame.small.shape[1]
    corner = zoom * np.array([across.start, down.start])
    size = zoom * np.array([across.length, down.length]) / _CELLS
    canvas = frame.rgb // 2
    for row, column in np.ndindex(_CELLS, _CELLS):
        centre = corner + size * (column + 0.5, row + 0.5)
        cv2.rectangle(canvas, _pixel(centre - size / 2), _pixel(centre + size / 2), (150, 150, 150))
        for direction, strength in enumerate(cells[row, column] / (cells.max() + 1)):
            angle = np.pi * direction / DIRECTIONS
            stroke = strength * size.min() / 2 * np.array([-np.sin(angle), np.cos(angle)])
            cv2.line(canvas, _pixel(centre - stroke), _pixel(centre + stroke), (255, 220, 0), 1, cv2.LINE_AA)
    return canvas


def _pixel(point: Floats) -> tuple[int, int]:
    return round(point[0]), round(point[1])


OUTLINE = Descriptor(
    name="outline",
    version="1",
    label="Outline",
    size=len(_PLACES) * (DIRECTIONS + 1),
    components=(
        *(
            f"{place}, edges {180 * direction / DIRECTIONS:g}° from upright"
            for place in _PLACES
            for direction in range(DIRECTIONS)
        ),
        *(f"{place}, lopsidedness" for place in _PLACES),
    ),
    extract=outline,
    overlay=_overlay,
)
