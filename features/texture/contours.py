"""How edges bend and crowd: the angles between nearby gradients, after Kobayashi and Otsu's GLAC."""

from itertools import pairwise

import cv2
import numpy as np

from features.compiled import compiled
from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame, derivatives

SCALES = ("fine", "coarse")
WAYS = ("along", "across")
ANGLES = (0, 3, 11, 25, 45, 70, 101, 138, 180)
"""Bin edges in degrees. Small angles have narrow bins, since they tell straight from curved."""
REACH = 2

# Directions are bytes, 256 to the turn, so that their difference wraps by itself.
_TURNS = np.minimum(np.arange(256), 256 - np.arange(256)) * 360 / 256
_BIN_OF_TURN = np.digitize(_TURNS, ANGLES[1:-1])
_STEPS = REACH * np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])


@compiled
def _turns(strength: Floats, direction: Pixels) -> Floats:
    """Edge strength by the turn from a pixel's gradient to that `REACH` pixels on, shape (way, 256)."""
    totals = np.zeros((len(WAYS), 256), np.float32)
    for y in range(REACH, strength.shape[0] - REACH):
        for x in range(REACH, strength.shape[1] - REACH):
            heading = np.int64(direction[y, x])
            octant = (heading + 16) >> 5 & 7
            dx, dy = _STEPS[octant, 0], _STEPS[octant, 1]
            for way, (row, column) in enumerate(((y + dx, x - dy), (y + dy, x + dx))):
                turn = (direction[row, column] - heading) & 255
                totals[way, turn] += min(strength[y, x], strength[row, column])
    return totals


def _angle_shares(grey: Pixels) -> Floats:
    magnitude, radians = cv2.cartToPolar(*derivatives(grey))
    direction = (radians * np.float32(128 / np.pi) + np.float32(0.5)).astype(np.int32).astype(np.uint8)
    totals = np.array([np.bincount(_BIN_OF_TURN, way) for way in _turns(np.sqrt(magnitude), direction)])
    # With next to no edges the shares sink to 0, where they would otherwise be those of the noise.
    return np.asarray(totals / (totals.sum(axis=1, keepdims=True) + 0.01 * grey.size), np.float32)


def contours(frame: Frame) -> Floats:
    """At two sizes, the share of edge strength at each angle to the edge nearby, shape (32,).

    Along an edge the angle measures its bend. Across it, 0° is a broad step and 180° a thin line.
    Turning the picture changes neither.
    """
    return np.concatenate([_angle_shares(grey) for grey in frame.pyramid[1:]], axis=None)


CONTOURS = Descriptor(
    name="contours",
    version="1",
    label="Curves",
    size=len(SCALES) * len(WAYS) * (len(ANGLES) - 1),
    components=tuple(
        f"{scale}, {low}° to {high}° {way}"
        for scale in SCALES
        for way in WAYS
        for low, high in pairwise(ANGLES)
    ),
    extract=contours,
    transform=np.sqrt,
)
