"""How colour, texture and place go together: a region covariance (Tuzel, Porikli and Meer).

It tells "blue and smooth above, green and rough below" from the same ingredients mixed another way.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement

import cv2
import numpy as np

from features.compiled import compiled
from features.descriptor import Descriptor, Floats, Pixels
from features.frame import Frame, derivatives

MEASURES = {
    "lightness": 0.21,
    "redness": 1.3,
    "yellowness": 1.9,
    "colourfulness": 1.35,
    "lowness": 0.59,
    "sidewardness": 0.29,
    "red-green edges": 0.64,
    "yellow-blue edges": 0.74,
    "red highlights": 0.46,
    "roughness": 0.84,
    "evenness": 0.14,
    "straightness": 0.27,
    "uprightness": 0.54,
    "slant": 0.19,
    "thinness": 0.09,
    "dark specks": 0.36,
    "dark spots": 0.58,
    "light from below": 0.39,
}
"""What is measured at each pixel of the small image, with its usual deviation within a photo."""

RIDGE = 0.05
"""Added to every variance, so that a measure that hardly varies has a finite and steady logarithm."""

_COUNT = len(MEASURES)
_ROUGHNESS = list(MEASURES).index("roughness")
_OF_COLOUR = (
    "redness",
    "yellowness",
    "colourfulness",
    "red-green edges",
    "yellow-blue edges",
    "red highlights",
)
_OF_FORM = tuple(MEASURES)[_ROUGHNESS + 1 :]
_SPREADS = np.array(list(MEASURES.values()))
_OPPONENTS = np.array([[0.3, 0.59, 0.11], [0.5, -0.5, 0], [0.25, 0.25, -0.5]], np.float32)


def _laplacian(grey: Pixels) -> Floats:
    return np.asarray(cv2.Laplacian(grey, cv2.CV_32F, ksize=3), np.float32)


@compiled
def _products(dx: Floats, dy: Floats, laplacian: Floats, coarse: Floats) -> Floats:
    """Derivatives at half size, and the Laplacian at quarter size, to 10 terms at quarter size."""
    rows, columns = coarse.shape
    terms = np.empty((rows, columns, 10), np.float32)
    for y in range(rows):
        for x in range(columns):
            xx = yy = xy = slope = rise = bend = signed = squared = np.float32(0)
            for i in (2 * y, 2 * y + 1):
                for j in (2 * x, 2 * x + 1):
                    gx, gy, curve = dx[i, j], dy[i, j], laplacian[i, j]
                    xx, yy, xy = xx + gx * gx, yy + gy * gy, xy + gx * gy
                    slope, rise = slope + np.sqrt(gx * gx + gy * gy), rise + gy
                    bend, signed, squared = bend + abs(curve), signed + curve * abs(curve), squared + curve**2
            for k, term in enumerate((xx, yy, xy, slope, rise, bend, signed, squared)):
                terms[y, x, k] = term / 4
            terms[y, x, 8], terms[y, x, 9] = coarse[y, x] * abs(coarse[y, x]), coarse[y, x] ** 2
    return terms


@compiled
def _measure(colour: Floats, colour_dx: Floats, colour_dy: Floats, terms: Floats) -> Floats:
    """`MEASURES` at each pixel, shape (18, rows, columns). Constants keep noise out of the ratios."""
    rows, columns = colour.shape[:2]
    maps = np.empty((_COUNT, rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            light, red, yellow = colour[y, x, 0], colour[y, x, 1], colour[y, x, 2]
            chroma = np.sqrt(red**2 + yellow**2)
            damping = 1 / np.sqrt(chroma + 4)
            gx, gy = colour_dx[y, x], colour_dy[y, x]
            light_edge = np.sqrt(gx[0] ** 2 + gy[0] ** 2) + 8
            red_edge = np.sqrt(gx[1] ** 2 + gy[1] ** 2) + 4
            yellow_edge = np.sqrt(gx[2] ** 2 + gy[2] ** 2) + 4
            xx, yy, xy, slope, rise, bend, signed, squared, coarse_signed, coarse_squared = terms[y, x]
            energy = xx + yy + 50
            measures = (
                light / 255,
                red * damping,
                yellow * damping,
                chroma * damping,
                (2 * y + 1) / rows - 1,
                abs((2 * x + 1) / columns - 1),
                np.log(red_edge),
                np.log(yellow_edge),
                (gx[0] * gx[1] + gy[0] * gy[1]) / (light_edge * red_edge),
                np.log(slope / 4.5 + 1.3),
                (slope + 6) / np.sqrt(energy),
                np.sqrt((xx - yy) ** 2 + 4 * xy**2) / energy,
                (xx - yy) / energy,
                2 * abs(xy) / energy,
                bend / (bend + slope + 8),
                signed / (squared + 50),
                coarse_signed / (coarse_squared + 50),
                rise / (slope + 8),
            )
            for k, measure in enumerate(measures):
                maps[k, y, x] = measure
    return maps


def measure_maps(frame: Frame) -> Floats:
    """Each of `MEASURES` over the small image, shape (18, rows, columns). None tells left from right."""
    _, half, quarter = frame.pyramid
    terms = cv2.blur(_products(*derivatives(half), _laplacian(half), _laplacian(quarter)), (3, 3))
    colour = np.asarray(cv2.transform(frame.small.astype(np.float32), _OPPONENTS), np.float32)
    return _measure(colour, *derivatives(colour), np.asarray(terms, np.float32))


def moments(frame: Frame, weights: Floats, among: Sequence[str]) -> tuple[Floats, Floats]:
    """The mean of each of `MEASURES`, and the upper triangle of the logarithm of the covariance of some.

    Both are in units of the usual deviations. Pixels count by `weights`, times their roughness. The matrix
    logarithm makes Euclidean distance suit covariance matrices (Arsigny et al.).
    """
    maps, chosen = frame.shared(measure_maps).reshape(_COUNT, -1), [list(MEASURES).index(m) for m in among]
    shares = weights.ravel() * maps[_ROUGHNESS]
    shares /= shares.sum()
    means, samples = maps @ shares, maps[chosen]
    samples -= means[chosen, None]
    samples *= np.sqrt(shares)
    matrix = samples @ samples.T / np.outer(_SPREADS[chosen], _SPREADS[chosen])
    variances, axes = np.linalg.eigh(matrix)
    logarithm = (axes * np.log(variances + RIDGE)) @ axes.T
    return (means / _SPREADS).astype(np.float32), logarithm[np.tri(len(chosen), dtype=bool).T].astype(
        np.float32
    )


def pair_names(measures: Iterable[str]) -> tuple[str, ...]:
    """A label for each entry of the upper triangle."""
    pairs = combinations_with_replacement(measures, 2)
    return tuple(f"variety of {a}" if a == b else f"{a} with {b}" for a, b in pairs)


def covariance(frame: Frame) -> Floats:
    """The upper triangle of the matrix logarithm of the measures' covariance, shape (171,).

    Pixels count by their roughness, so that a subject outweighs a plain background.
    """
    return moments(frame, np.ones(1, np.float32), list(MEASURES))[1]


def _is_ranked(first: str, second: str) -> bool:
    """How colour goes with the form of edges says least, so the vector leaves it out to keep the index small."""
    return not (first in _OF_COLOUR and second in _OF_FORM)


_RANKED = np.flatnonzero([_is_ranked(*pair) for pair in combinations_with_replacement(MEASURES, 2)])


def _ranked(values: Floats) -> Floats:
    return values.take(_RANKED, axis=1)


COVARIANCE = Descriptor(
    name="covariance",
    version="1",
    label="Composition",
    size=len(pair_names(MEASURES)),
    components=tuple(pair_names(MEASURES)[column] for column in _RANKED),
    extract=covariance,
    transform=_ranked,
)
