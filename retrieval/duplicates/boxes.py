"""Upright rectangles, in fractions of a picture's width and height."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

TRANSPOSED, UPSIDE_DOWN, MIRRORED = 4, 2, 1
"""The bits of a turn, in the order in which they are applied."""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return max(self.right - self.left, 0)

    @property
    def height(self) -> float:
        return max(self.bottom - self.top, 0)

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def departure(self) -> float:
        """How far the box's farthest edge is from that of the whole picture."""
        return max(map(abs, self.beyond(WHOLE)))

    def overlap(self, other: "Box") -> "Box":
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def hull(self, other: "Box") -> "Box":
        """The smallest box that holds both."""
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def beyond(self, other: "Box") -> tuple[float, float, float, float]:
        """How far this box reaches past the other on the left, top, right and bottom."""
        return (
            other.left - self.left,
            other.top - self.top,
            self.right - other.right,
            self.bottom - other.bottom,
        )

    def within(self, frame: "Box") -> "Box":
        """The same rectangle in fractions of `frame`."""
        return Box(
            (self.left - frame.left) / frame.width,
            (self.top - frame.top) / frame.height,
            (self.right - frame.left) / frame.width,
            (self.bottom - frame.top) / frame.height,
        )

    def outside(self, frame: "Box") -> "Box":
        """The reverse of `within`."""
        return self.within(WHOLE.within(frame))

    def turned(self, turn: int) -> "Box":
        left, top, right, bottom = self
        if turn & TRANSPOSED:
            left, top, right, bottom = top, left, bottom, right
        if turn & UPSIDE_DOWN:
            top, bottom = 1 - bottom, 1 - top
        if turn & MIRRORED:
            left, right = 1 - right, 1 - left
        return Box(left, top, right, bottom)

    def slices(self, shape: tuple[int, ...], inset: int = 0) -> tuple[slice, slice]:
        """The rows and columns that the box covers in a picture, less `inset` pixels a side if it has room."""
        left, top, right, bottom = (min(max(edge, 0), 1) for edge in self)

        def span(start: int, stop: int) -> slice:
            return slice(start + inset, stop - inset) if stop - start > 8 * inset else slice(start, stop)

        rows, columns = shape[:2]
        return span(round(top * rows), round(bottom * rows)), span(
            round(left * columns), round(right * columns)
        )

    def on_pixels(self, shape: tuple[int, ...], inset: int) -> "Box":
        """The box that `slices` cuts out."""
        rows, columns = self.slices(shape, inset)
        return Box(columns.start, rows.start, columns.stop, rows.stop).within(Box(0, 0, shape[1], shape[0]))


WHOLE = Box(0, 0, 1, 1)


def turned(pixels: Pixels, turn: int) -> Pixels:
    if turn & TRANSPOSED:
        pixels = pixels.swapaxes(0, 1)
    if turn & UPSIDE_DOWN:
        pixels = pixels[::-1]
    if turn & MIRRORED:
        pixels = pixels[:, ::-1]
    return np.ascontiguousarray(pixels)


def grey_of(rgb: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)
