"""Energy in sixteen even-symmetric Gabor channels: Iqbal and Aggarwal's texture feature."""

import cv2
import numpy as np

from features.compiled import compiled
from features.descriptor import Descriptor, Floats
from features.frame import Frame

SIDE = 512
NYQUIST = SIDE // 2
SCALES = ("finest", "fine", "medium", "coarse")
ORIENTATIONS = ("vertical", "rising", "horizontal", "falling")
"""Of the stripes that each channel answers to."""

# In cycles per image width. Scales are an octave apart, and neighbouring filters touch at half their peak.
TOP_FREQUENCY = 128 * np.sqrt(2)
SIGMA_U = TOP_FREQUENCY / (3 * np.sqrt(2 * np.log(2)))
SIGMA_V = np.tan(np.pi / 8) * np.sqrt(TOP_FREQUENCY**2 / (2 * np.log(2)) - SIGMA_U**2)


def _profiles(step: float) -> Floats:
    """Each scale's squared gain along and across its axis, at -SIDE..SIDE steps: (scale, 2, 2 SIDE + 1)."""
    octave = 2.0 ** np.arange(len(SCALES))[:, None]
    frequency = octave * step * np.arange(-SIDE, SIDE + 1)
    lobes = [np.exp(-(((frequency - peak) / SIGMA_U) ** 2) / 2) for peak in (TOP_FREQUENCY, -TOP_FREQUENCY)]
    gains = np.stack([octave * np.mean(lobes, axis=0), np.exp(-((frequency / SIGMA_V) ** 2) / 2)], axis=1)
    return np.where(gains > 1e-6, gains**2, 0).astype(np.float32)


# A filter is the product of its two profiles: over u and v if it is upright, over u + v and u - v if slanted.
_UPRIGHT, _SLANTED = _profiles(1), _profiles(np.sqrt(0.5))


@compiled
def _power(packed: Floats) -> Floats:
    """OpenCV's packed real spectrum to the power at (v, u ≥ 0) and its mirror image, without the mean."""
    power = np.zeros((SIDE, NYQUIST + 1), np.float32)
    for v in range(SIDE):
        pairs, row = packed[v, 1:], power[v, 1:]
        for u in range(NYQUIST - 1):
            row[u] = 2 * (pairs[2 * u] ** 2 + pairs[2 * u + 1] ** 2)
    for u, column in ((0, 0), (NYQUIST, SIDE - 1)):
        for v in range(1, NYQUIST):
            power[v, u] = 2 * (packed[2 * v - 1, column] ** 2 + packed[2 * v, column] ** 2)
        power[NYQUIST, u] = packed[SIDE - 1, column] ** 2
    power[0, NYQUIST] = packed[0, SIDE - 1] ** 2
    return power


@compiled
def _energies(power: Floats, upright: Floats, slanted: Floats) -> Floats:
    """The power that each filter passes, shape (scale, orientation)."""
    sums = np.zeros((len(upright), 4, NYQUIST + 1), np.float32)
    for scale in range(len(upright)):
        reach = min(NYQUIST, SIDE >> scale)  # Past this, the scale passes nothing.
        for v in range(-reach, reach):
            row, total = power[v], sums[scale]
            along_v, across_v = upright[scale, 0, SIDE + v], upright[scale, 1, SIDE + v]
            along_u, across_u = upright[scale, 0, SIDE:], upright[scale, 1, SIDE:]
            along_sum, across_sum = slanted[scale, 0, SIDE + v :], slanted[scale, 1, SIDE + v :]
            along_gap, across_gap = slanted[scale, 0, SIDE - v :], slanted[scale, 1, SIDE - v :]
            for u in range(reach + 1):
                total[0, u] += row[u] * along_u[u] * across_v
                total[2, u] += row[u] * across_u[u] * along_v
            for u in range(reach + 1):
                total[1, u] += row[u] * along_sum[u] * across_gap[u]
                total[3, u] += row[u] * along_gap[u] * across_sum[u]
    return np.asarray(sums.sum(axis=2), np.float32)


def gabor(frame: Frame) -> Floats:
    """Each channel's share of the energy of the picture at 512×512, shape (16,). Equal if it is flat.

    By Parseval's theorem a channel's energy is the power spectrum weighted by the filter's squared gain,
    so one Fourier transform replaces sixteen filterings.
    """
    grey = cv2.cvtColor(frame.picture, cv2.COLOR_RGB2GRAY)
    square = cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC).astype(np.float32)
    power = _power(np.asarray(cv2.dft(square, square), np.float32))
    # The floor is the energy of a single pixel that is a few grey levels off.
    energies = _energies(power, _UPRIGHT, _SLANTED).ravel() + SIDE**2
    return np.asarray(energies / energies.sum(), np.float32)


GABOR = Descriptor(
    name="gabor",
    version="1",
    label="Grain",
    size=len(SCALES) * len(ORIENTATIONS),
    components=tuple(f"{scale} {orientation}" for scale in SCALES for orientation in ORIENTATIONS),
    extract=gabor,
    transform=np.sqrt,
)
