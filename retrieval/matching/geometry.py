"""Points, convex polygons and 3×3 transforms. Lengths are fractions of a picture's longer side."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.metric import Doubles


def moved(points: NDArray[Any], transform: Doubles) -> Doubles:
    projected = points @ transform[:, :2].T + transform[:, 2]
    return np.asarray(projected[:, :2] / projected[:, 2:])


def scaling(x: float, y: float, origin: Doubles | tuple[float, float] = (0, 0)) -> Doubles:
    """The transform that scales about (0, 0), and then moves that point to `origin`."""
    return np.array([[x, 0, origin[0]], [0, y, origin[1]], [0, 0, 1]], np.float64)


def inverse(transform: Doubles) -> Doubles:
    return np.asarray(np.linalg.inv(transform), np.float64)


def rectangle(size: Doubles) -> Doubles:
    width, height = size
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float64)


def area(polygon: Doubles) -> float:
    return float(cv2.contourArea(polygon.astype(np.float32))) if len(polygon) > 2 else 0.0


def edges(size: Doubles, transform: Doubles) -> Doubles:
    """Four lines (a, b, c), such that `transform` takes (x, y) into a rectangle if each ax + by + c ≥ 0."""
    x, y, w = transform
    return np.array([x, y, size[0] * w - x, size[1] * w - y])


def clipped(polygon: Doubles, lines: Doubles) -> Doubles:
    """The part of a convex polygon on the positive side of every line (Sutherland and Hodgman 1974)."""
    for line in lines:
        heights = polygon @ line[:2] + line[2]
        if (heights >= 0).all():
            continue
        corners = []
        for n, (corner, height) in enumerate(zip(polygon, heights, strict=True)):
            if (height >= 0) != (heights[n - 1] >= 0):
                corners.append(corner + (polygon[n - 1] - corner) * height / (height - heights[n - 1]))
            if height >= 0:
                corners.append(corner)
        polygon = np.reshape(corners, (-1, 2))
    return polygon
