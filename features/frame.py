"""The views of one picture that features share, each computed once."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from features.compiled import compiled

WORKING_SIDE = 384

Sample = TypeVar("Sample", np.uint8, np.float32)

cv2.setNumThreads(0)  # Images are spread over the cores, so each one stays on its own.


class Frame:
    def __init__(self, picture: NDArray[np.uint8], file: bytes = b"") -> None:
        """`picture` is upright RGB of shape (rows, columns, 3), and `file` is what it was decoded from."""
        self.picture = picture
        self.file = file
        self._shared: dict[object, NDArray[np.float32]] = {}

    def shared(self, view: Callable[["Frame"], NDArray[np.float32]]) -> NDArray[np.float32]:
        """`view(self)`, computed once for all the features that ask for it. They must not change it."""
        if view not in self._shared:
            self._shared[view] = view(self)
        return self._shared[view]

    @cached_property
    def rgb(self) -> NDArray[np.uint8]:
        """The working image. Its longer side is fixed, so that a picture and its resized copy agree."""
        scale = WORKING_SIDE / max(self.picture.shape[:2])
        size = [max(16, round(side * scale)) for side in self.picture.shape[1::-1]]
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        return np.asarray(cv2.resize(self.picture, size, interpolation=method), np.uint8)

    @cached_property
    def grey(self) -> NDArray[np.uint8]:
        return np.asarray(cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY), np.uint8)

    @cached_property
    def gradient(self) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
        """Sobel derivatives of `grey` along x and y."""
        dx, dy = cv2.spatialGradient(self.grey)
        return np.asarray(dx, np.int16), np.asarray(dy, np.int16)

    @cached_property
    def edge_strength(self) -> NDArray[np.uint8]:
        """The Sobel magnitude as the height of a step, in grey levels; 0 on the outermost pixels."""
        return _magnitude(*self.gradient)

    @cached_property
    def small(self) -> NDArray[np.uint8]:
        """The working image at a quarter of its width and height, which is all that colour needs."""
        return halved(halved(self.rgb))

    @cached_property
    def pyramid(self) -> tuple[NDArray[np.uint8], ...]:
        """`grey` at full, half and quarter size."""
        half = halved(self.grey)
        return self.grey, half, halved(half)

    @cached_property
    def hsv(self) -> NDArray[np.uint8]:
        """Hue, saturation and value of `small`. Hue has 256 steps to the turn."""
        return np.asarray(cv2.cvtColor(self.small, cv2.COLOR_RGB2HSV_FULL), np.uint8)


def mean_strength(strength: NDArray[np.uint8]) -> float:
    return float(cv2.mean(strength)[0])


def halved(image: NDArray[Sample]) -> NDArray[Sample]:
    """The mean of each 2×2 block. An odd last row or column is dropped."""
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    even = image[: 2 * rows, : 2 * columns]
    return np.asarray(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA), image.dtype)


def derivatives(image: NDArray[Sample]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Sobel derivatives of each channel along x and y."""
    dx, dy = cv2.Sobel(image, cv2.CV_32F, 1, 0), cv2.Sobel(image, cv2.CV_32F, 0, 1)
    return np.asarray(dx, np.float32), np.asarray(dy, np.float32)


@compiled
def _magnitude(along_x: NDArray[np.int16], along_y: NDArray[np.int16]) -> NDArray[np.uint8]:
    rows, columns = along_x.shape
    strength = np.zeros((rows, columns), np.uint8)
    for y in range(1, rows - 1):
        for x in range(columns):
            dx, dy = np.float32(along_x[y, x]), np.float32(along_y[y, x])
            strength[y, x] = min(np.int32(np.sqrt(dx * dx + dy * dy) * np.float32(0.25)), np.int32(255))
        strength[y, 0] = strength[y, columns - 1] = 0
    return strength
