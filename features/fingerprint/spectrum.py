"""Values that a picture shares with its resized, re-encoded, brightened and trimmed copies.

Like pHash (Zauner, 2010) they are low cosine frequencies of a 32×32 copy. They also cover colour and edge
strength, keep their sizes as well as their signs, and look less closely at the border, which a crop moves
most. Copies lie within a Euclidean distance of about 0.5, and unrelated photos near 1.6.
"""

from itertools import product

import cv2
import numpy as np

from features.descriptor import Floats, Pixels

SIDE = 32
GREY_TERMS, COLOUR_TERMS, EDGE_TERMS = 34, 5, 14
SIZE = 64
OPPONENTS = np.array([[0.299, 0.587, 0.114], [0.5, -0.5, 0], [0.25, 0.25, -0.5]], np.float32)
FREQUENCIES = sorted(product(range(8), range(8)), key=lambda pair: pair[0] ** 2 + pair[1] ** 2)[
    : 1 + GREY_TERMS
]
"""Half cycles down and across, lowest first."""


def _cosines() -> Floats:
    """Filters (1 + GREY_TERMS, SIDE²): the mean, then cosines in order of frequency, evened in strength."""
    position = np.linspace(-1, 1, 2 * SIDE + 1)[1::2]
    warped = np.arcsinh(1.5 * position) / np.arcsinh(1.5)
    window = np.gradient(warped) * np.sqrt(np.cos(position * np.pi / 2))
    window /= window.sum()
    waves = np.sqrt(2) * np.cos(np.outer(np.arange(8), warped + 1) * np.pi / 2)
    waves -= (waves @ window)[:, None]
    waves[0] = 1
    waves *= window
    filters = []
    for down, across in FREQUENCIES:
        # Photos weaken in proportion to frequency, and too many share a horizon to trust the axes fully.
        gain = np.hypot(down, across) * (1 if down and across else 0.6) or 1
        filters.append(gain * np.outer(waves[down], waves[across]).ravel())
    return np.array(filters, np.float32)


def _turns() -> Floats:
    """Mirroring negates the odd frequencies of an axis, and transposing exchanges the two axes."""
    terms = [(f"overall {n}", 0, 0) for n in range(4)]
    terms += [("edges", *pair) for pair in FREQUENCIES[1 : 1 + EDGE_TERMS]]
    terms += [("mean red", 0, 0), ("mean yellow", 0, 0)]
    terms += [(plane, *pair) for plane in ("red", "yellow") for pair in FREQUENCIES[1 : 1 + COLOUR_TERMS]]
    terms += [("grey", *pair) for pair in FREQUENCIES[1:]]
    turns = np.zeros((8, SIZE, SIZE), np.float32)
    for turn, (transposed, upside_down, mirrored) in enumerate(product((False, True), repeat=3)):
        for term, (plane, down, across) in enumerate(terms):
            source = terms.index((plane, across, down)) if transposed else term
            turns[turn, term, source] = (-1) ** (down * upside_down + across * mirrored)
    return turns


COSINES = _cosines()
TURNS = _turns()
"""`TURNS[n] @ values` is the spectrum of the picture after turn n, from 0 to 7.

The picture is transposed if n has the bit 4, then put upside down if it has 2, and mirrored if it has 1.
"""


def spectrum(rgb: Pixels) -> Floats:
    """Shape (64,): tone (4), edges (14), colour (12) and grey (34), with the least stable last."""
    sampled = cv2.resize(rgb, (4 * SIDE, 4 * SIDE))
    small = cv2.resize(sampled, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    planes = OPPONENTS @ small.reshape(-1, 3).T.astype(np.float32)
    spectra = planes @ COSINES.T
    mean = spectra[:, 0]

    layout = np.concatenate([mean[1:], 3 * spectra[1:, 1 : 1 + COLOUR_TERMS].ravel(), spectra[0, 1:]])
    contrast = np.linalg.norm(layout) + 1
    layout /= np.abs(layout) + 0.15 * contrast  # no single term may dominate
    layout /= max(float(np.linalg.norm(layout)), 1)

    slope = np.hypot(*np.gradient(planes[0].reshape(SIDE, SIDE)))
    edges = COSINES[: 1 + EDGE_TERMS] @ np.sqrt(slope.ravel() + 0.25)

    # The colour of what stands out, which tells apart the variants of a small product on white.
    salience = np.square(planes - mean[:, None]).sum(axis=0) * (260 - planes[0]) + 1
    light, *tint = planes @ salience / salience.sum() + (80, 0, 0)
    tone = [0.3 * np.log(contrast / 100), 0.8 * np.log(light / 150), *(2.5 * np.array(tint) / light)]

    return np.concatenate([tone, 1.3 * edges[1:] / edges[0], layout], dtype=np.float32)
