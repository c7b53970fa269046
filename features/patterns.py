"""Local ternary patterns (Tan and Triggs): the tiny spots, edges and lines that a surface is made of."""

import numpy as np
from numpy.typing import NDArray

from features.compiled import compiled
from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame

SCALES = ("fine", "medium", "coarse")
THRESHOLD = 5
"""Grey levels by which a neighbour must differ, so that noise and compression make no pattern."""


def _shape(code: int) -> str:
    """A ring of eight marks such as "###.#...", alike for all its turns and mirror images."""
    ring = f"{code:08b}".replace("1", "#").replace("0", ".")
    return min(marks[turn:] + marks[:turn] for marks in (ring, ring[::-1]) for turn in range(8))


SHAPES, _SHAPE_OF_CODE = np.unique([_shape(code) for code in range(256)], return_inverse=True)


@compiled
def _code_counts(grey: Pixels) -> NDArray[np.int32]:
    """How often each set of the 8 neighbours is the brighter, or the darker, of a pixel; shape (256,)."""
    counts = np.zeros((2, 256), np.int32)
    width = grey.shape[1] - 2
    brighter, darker = np.empty(width, np.uint8), np.empty(width, np.uint8)
    for y in range(grey.shape[0] - 2):
        above, row, below = grey[y], grey[y + 1], grey[y + 2]
        # Codes are made apart from counting them, so that this loop is vectorised.
        for x in range(width):
            high, low = np.uint8(min(row[x + 1] + THRESHOLD, 255)), np.uint8(max(row[x + 1] - THRESHOLD, 0))
            ring = (
                above[x],
                above[x + 1],
                above[x + 2],
                row[x + 2],
                below[x + 2],
                below[x + 1],
                below[x],
                row[x],
            )
            up = down = 0
            for neighbour in ring:
                up, down = 2 * up + (neighbour > high), 2 * down + (neighbour < low)
            brighter[x], darker[x] = up, down
        for x in range(width):
            counts[0, brighter[x]] += 1
            counts[1, darker[x]] += 1
    return np.asarray(counts[0] + counts[1], np.int32)


def patterns(frame: Frame) -> Floats:
    """The share of each of the 30 `SHAPES` at three sizes of the image, shape (90,)."""
    counts = np.array([np.bincount(_SHAPE_OF_CODE, _code_counts(grey)) for grey in frame.pyramid[:3]])
    return np.divide(counts, counts.sum(axis=1, keepdims=True), dtype=np.float32).ravel()


PATTERNS = Descriptor(
    name="patterns",
    version="1",
    label="Surface",
    size=len(SCALES) * len(SHAPES),
    components=tuple(f"{scale} {shape}" for scale in SCALES for shape in SHAPES),
    extract=patterns,
    transform=np.sqrt,
)
