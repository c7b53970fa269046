"""Energy in sixteen even-symmetric Gabor channels: Iqbal and Aggarwal's texture feature."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from features.descriptor import Descriptor, Floats
from features.frame import Frame

SIDE = 512
SCALES = 4
ORIENTATIONS = 4
CHANNELS = SCALES * ORIENTATIONS

# In cycles per image width. Scales are an octave apart, and neighbouring filters touch at half their peak.
TOP_FREQUENCY = 128 * np.sqrt(2)
SIGMA_U = TOP_FREQUENCY / (3 * np.sqrt(2 * np.log(2)))
SIGMA_V = np.tan(np.pi / (2 * ORIENTATIONS)) * np.sqrt(TOP_FREQUENCY**2 / (2 * np.log(2)) - SIGMA_U**2)


def _response(u: NDArray[np.float64], v: NDArray[np.float64], scale: int, turn: int) -> NDArray[np.float64]:
    angle = turn * np.pi / ORIENTATIONS
    along = 2**scale * (u * np.cos(angle) + v * np.sin(angle))
    across = 2**scale * (v * np.cos(angle) - u * np.sin(angle))
    lobes = sum(np.exp(-(((along - peak) / SIGMA_U) ** 2) / 2) for peak in (TOP_FREQUENCY, -TOP_FREQUENCY))
    return np.where((u == 0) & (v == 0), 0, 2**scale * lobes / 2 * np.exp(-((across / SIGMA_V) ** 2) / 2))


@cache
def _gains() -> Floats:
    v, u = np.meshgrid(np.fft.fftfreq(SIDE, 1 / SIDE), np.fft.rfftfreq(SIDE, 1 / SIDE), indexing="ij")
    mirrored = np.where(u % (SIDE // 2) == 0, 1, 2)
    gains = np.array([mirrored * _response(u, v, m, n) ** 2 for m in range(SCALES) for n in range(ORIENTATIONS)])
    return np.where(gains > 1e-12, gains, 0).astype(np.float32).reshape(CHANNELS, -1)


def gabor(frame: Frame) -> Floats:
    grey = cv2.resize(cv2.cvtColor(frame.picture, cv2.COLOR_RGB2GRAY), (SIDE, SIDE)).astype(np.float32)
    energy = _gains() @ (np.abs(np.fft.rfft2(grey - grey.mean())) ** 2).ravel() + 1
    return energy / energy.sum()


GABOR = Descriptor(
    name="gabor",
    version="1",
    label="Grain",
    size=CHANNELS,
    components=tuple(f"scale {m + 1} at {45 * n}°" for m in range(SCALES) for n in range(ORIENTATIONS)),
    extract=gabor,
    transform=np.sqrt,
)
