"""A short description that a picture shares with its resized, re-encoded, brightened and trimmed copies.

Like pHash (Zauner, 2010) it takes low cosine frequencies of a 32×32 copy. It also takes them of colour and
of edge strength, keeps their sizes as well as their signs, and looks less closely at the border, which a
crop moves most. Copies lie within a Euclidean distance of about 0.5, and unrelated photos near 1.6.
"""

import cv2
import numpy as np

from features.descriptor import Descriptor, Floats
from features.frame import Frame

SIDE = 32
GREY_TERMS, COLOUR_TERMS, EDGE_TERMS = 34, 5, 14
SIZE = 64
OPPONENTS = np.array([[0.299, 0.587, 0.114], [0.5, -0.5, 0], [0.25, 0.25, -0.5]], np.float32)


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
    for u, v in sorted(np.ndindex(8, 8), key=lambda pair: pair[0] ** 2 + pair[1] ** 2)[: 1 + GREY_TERMS]:
        # Photos weaken in proportion to frequency, and too many share a horizon to trust the axes fully.
        gain = np.hypot(u, v) * (1 if u and v else 0.6) or 1
        filters.append(gain * np.outer(waves[u], waves[v]).ravel())
    return np.array(filters, np.float32)


COSINES = _cosines()
COLOUR_WAVES = 0.1 * np.cos(np.outer(np.arange(SIZE) ** 2, [1, 2, 3]))


def fingerprint(frame: Frame) -> Floats:
    """Shape (64,): tone (4), edges (14), colour (12) and grey (34), with the least stable last."""
    sampled = cv2.resize(frame.rgb, (4 * SIDE, 4 * SIDE))
    small = cv2.resize(sampled, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    planes = OPPONENTS @ small.reshape(-1, 3).T.astype(np.float32)
    spectra = planes @ COSINES.T
    mean = spectra[:, 0]

    pattern = np.concatenate([3 * spectra[1:, 1 : 1 + COLOUR_TERMS].ravel(), spectra[0, 1:]])
    layout = np.concatenate([mean[1:], pattern])
    contrast = np.linalg.norm(layout) + 1
    layout /= np.abs(layout) + 0.15 * contrast  # no single term may dominate
    layout /= max(float(np.linalg.norm(layout)), 1)

    slope = np.hypot(*np.gradient(planes[0].reshape(SIDE, SIDE)))
    edges = COSINES[: 1 + EDGE_TERMS] @ np.sqrt(slope.ravel() + 0.25)

    # The colour of what stands out, which tells apart the variants of a small product on white.
    salience = np.square(planes - mean[:, None]).sum(axis=0) * (260 - planes[0]) + 1
    light, *tint = planes @ salience / salience.sum() + (80, 0, 0)
    tone = [0.3 * np.log(contrast / 100), 0.8 * np.log(light / 150), *(2.5 * np.array(tint) / light)]

    values = np.concatenate([tone, 1.3 * edges[1:] / edges[0], layout])
    # A plain colour has no pattern to know it by, so it is given one that turns quickly with the colour.
    plainness = np.exp(-pattern @ pattern)
    return np.asarray(values + plainness * np.cos(COLOUR_WAVES @ mean + np.arange(SIZE)) / 4, np.float32)


FINGERPRINT = Descriptor(
    name="fingerprint",
    version="1",
    label="Fingerprint",
    size=SIZE,
    components=tuple(f"term {n}" for n in range(SIZE)),
    extract=fingerprint,
)
