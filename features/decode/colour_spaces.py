"""Colour spaces that a file states by numbers instead of a profile (ITU-T H.273), HDR ones included."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Chromaticity = tuple[float, float]
Levels = NDArray[np.float64]
Pixels = NDArray[np.uint8]


class Gamut(NamedTuple):
    red: Chromaticity
    green: Chromaticity
    blue: Chromaticity
    white: Chromaticity


D65, DCI_WHITE = (0.3127, 0.3290), (0.314, 0.351)
SRGB = Gamut((0.64, 0.33), (0.30, 0.60), (0.15, 0.06), D65)
P3 = Gamut((0.680, 0.320), (0.265, 0.690), (0.150, 0.060), D65)
BT_2020 = Gamut((0.708, 0.292), (0.170, 0.797), (0.131, 0.046), D65)
GAMUTS = {9: BT_2020, 11: P3._replace(white=DCI_WHITE), 12: P3}
"""By code. The gamuts of television are so near sRGB that they are taken for it."""

PQ, HLG = 16, 18
GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
"""By code. Browsers show the other curves of ordinary range as sRGB's."""

PAPER_WHITE_NITS = 203
"""The light in an HDR picture that corresponds to white in an ordinary one (ITU-R BT.2408)."""
KNEE = 0.8
"""The share of paper white up to which HDR is shown as it is. All brighter light is fitted above it."""
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
LINEAR_STEPS = 2**16 - 1
ROWS_AT_ONCE = 128


class ColourSpace(NamedTuple):
    gamut: Gamut = SRGB
    gamma: float | None = None
    """The exponent that makes samples linear, where the curve is a plain power."""
    hdr_curve: int | None = None
    """PQ or HLG. With neither this nor a gamma, the curve is sRGB's."""


def from_codes(primaries: int, transfer: int) -> ColourSpace:
    hdr_curve = transfer if transfer in (PQ, HLG) else None
    return ColourSpace(GAMUTS.get(primaries, SRGB), GAMMAS.get(transfer), hdr_curve)


def to_srgb(rgb: Pixels, space: ColourSpace) -> Pixels:
    """Pixels (rows, columns, 3) of a colour space as sRGB. Colours outside its gamut are clipped."""
    to_linear = _linear(np.arange(256) / 255, space).astype(np.float32)
    matrix = np.linalg.solve(_to_cones(SRGB), _to_cones(space.gamut))
    shown = np.empty_like(rgb)
    for top in range(0, len(rgb), ROWS_AT_ONCE):
        light = np.asarray(cv2.LUT(rgb[top : top + ROWS_AT_ONCE], to_linear), np.float32)
        if space.hdr_curve == HLG:
            light = _on_hlg_display(light)
        light = np.asarray(cv2.transform(light, matrix), np.float32)
        shown[top : top + ROWS_AT_ONCE] = srgb_encoded(_rolled_off(light) if space.hdr_curve else light)
    return shown


def srgb_encoded(light: NDArray[np.floating]) -> Pixels:
    """Linear light, with white at 1, as sRGB's levels."""
    steps = (light.clip(0, 1) * LINEAR_STEPS + 0.5).astype(np.uint16)
    return np.asarray(_srgb_table()[steps], np.uint8)


@cache
def _srgb_table() -> Pixels:
    light = np.linspace(0, 1, LINEAR_STEPS + 1)
    levels = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * levels), np.uint8)


def _linear(signal: Levels, space: ColourSpace) -> Levels:
    """Samples from 0 to 1 as light. The HDR curves are those of ITU-R BT.2100."""
    if space.hdr_curve == PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
        return nits / PAPER_WHITE_NITS
    if space.hdr_curve == HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, upper)
    if space.gamma:
        return signal**space.gamma
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _on_hlg_display(scene: NDArray[np.float32]) -> NDArray[np.float32]:
    """HLG records the light of the scene, which the reference display of 1,000 nits shows with more contrast."""
    luminance = cv2.transform(scene, np.array([[0.2627, 0.6780, 0.0593]])).reshape(*scene.shape[:2], 1)
    return np.asarray(scene * (luminance**0.2 * (1000 / PAPER_WHITE_NITS)), np.float32)


def _rolled_off(light: NDArray[np.float32]) -> NDArray[np.float32]:
    """Highlights brought smoothly under white. A pixel's channels are scaled alike, which keeps its hue."""
    red, green, blue = np.moveaxis(light, 2, 0)
    peak = np.maximum(np.maximum(red, green), np.maximum(blue, KNEE))
    fitted = KNEE + (1 - KNEE) * np.tanh((peak - KNEE) / (1 - KNEE))
    return np.asarray(light * (fitted / peak)[..., None], np.float32)


def _to_cones(gamut: Gamut) -> Levels:
    """The matrix from linear RGB to the response of the eye's cones, once they have adapted to the white."""
    cones = BRADFORD @ np.array([(x, y, 1 - x - y) for x, y in gamut]).T
    primaries = cones[:, :3] / cones[:, 3:]
    return np.asarray(primaries * np.linalg.solve(primaries, np.ones(3)), np.float64)
