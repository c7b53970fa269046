"""The spread of each wavelet subband: Zhou and Huang's texture baseline."""

import numpy as np

from features.compiled import compiled
from features.descriptor import Descriptor, Floats
from features.frame import Frame

LEVELS = ("fine", "medium", "coarse")
DETAILS = ("horizontal", "vertical", "diagonal")


@compiled
def _haar_step(image: Floats) -> tuple[Floats, Floats]:
    """One level of the orthonormal Haar transform: the approximation, and each detail band's deviation."""
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    approximation = np.empty((rows, columns), np.float32)
    sums, squares = np.zeros((3, columns), np.float32), np.zeros((3, columns), np.float32)
    half = np.float32(0.5)
    for y in range(rows):
        upper, lower = image[2 * y], image[2 * y + 1]
        for x in range(columns):
            a, b, c, d = upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]
            approximation[y, x] = half * (a + b + c + d)
            details = (half * (a + b - c - d), half * (a - b + c - d), half * (a - b - c + d))
            for band in range(3):
                sums[band, x] += details[band]
                squares[band, x] += details[band] * details[band]
    variance = squares.sum(axis=1) / (rows * columns) - (sums.sum(axis=1) / (rows * columns)) ** 2
    return approximation, np.sqrt(np.maximum(variance, 0)).astype(np.float32)


def wavelet(frame: Frame) -> Floats:
    """Standard deviations, in grey levels, of the subbands of a 3-level Haar decomposition, shape (10,).

    Details come first, from fine to coarse, and the approximation last.
    """
    image = frame.grey.astype(np.float32)
    deviations: list[float] = []
    for _ in LEVELS:
        image, details = _haar_step(image)
        deviations.extend(details)
    return np.array([*deviations, image.std()], np.float32)


WAVELET = Descriptor(
    name="wavelet",
    version="1",
    label="Detail",
    size=len(LEVELS) * len(DETAILS) + 1,
    components=(*(f"{level} {detail}" for level in LEVELS for detail in DETAILS), "approximation"),
    extract=wavelet,
    transform=np.log1p,
)
