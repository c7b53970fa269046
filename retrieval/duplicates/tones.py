"""Undoing a change of brightness or contrast: one smooth curve, the same for red, green and blue."""

from typing import NamedTuple

import cv2
import numpy as np

from retrieval.duplicates.boxes import Pixels, grey_of
from retrieval.duplicates.styles import GROUND_SHARE, Style

LARGEST_GAIN = 1.55
LARGEST_GAIN_ON_A_GROUND = 1.03
"""Where the ground stays as it was, any visible change may be another shade of the same product."""
SHADOWS = 30
"""Added to both levels before they are divided, since a few levels are a large factor near black."""
QUANTILES = np.array([0.002, 0.005, 0.01, *np.linspace(0.02, 0.98, 49), 0.99, 0.995, 0.998])
LEVELS = np.arange(256.0)
CURVES = np.stack([np.ones(256), LEVELS / 255, np.sqrt(LEVELS / 255), (LEVELS / 255) ** 2], axis=1)
STIFFNESS = np.diag([1e-2, 1e-4, 1e-2, 1e-2])
"""Where the pictures leave the curve open, it is a plain gain."""


class LitPair(NamedTuple):
    first: Pixels
    second: Pixels
    change: float
    """How many grey levels were added or taken away, on average."""


def in_one_light(first: Pixels, second: Pixels, style: Style) -> LitPair:
    """Two aligned RGB pictures, one of them with the other's tones.

    A change that is too large for a copy of this style is left in place, for the comparison to find.
    """
    if style >= Style.DOCUMENT:
        return LitPair(first, second, 0)
    source, target = _quantiles(first), _quantiles(second)
    if np.abs(target - source).max() <= 2:
        return LitPair(first, second, 0)
    # What was clipped to white cannot be brought back, so the other picture is clipped to match.
    if _clipping(source) > _clipping(target):
        relit, change = _relit(second, first, target, source, style)
        return LitPair(first, relit, change)
    relit, change = _relit(first, second, source, target, style)
    return LitPair(relit, second, change)


def unclipped_share(rgb: Pixels) -> float:
    """The share of values that are short of white, and so still hold some of the picture. It is never 0."""
    return float((rgb < 253).sum() + 1) / (rgb.size + 1)


def _relit(
    rgb: Pixels, model: Pixels, source: np.ndarray, target: np.ndarray, style: Style
) -> tuple[Pixels, float]:
    """A picture whose quantiles are `source`, with the tones of a model whose quantiles are `target`."""
    known = (target > 3) & (target < 240) & (source < 240)
    basis = CURVES[source[known]]
    weights = np.linalg.solve(basis.T @ basis + STIFFNESS, basis.T @ (target - source)[known])
    curve = np.maximum.accumulate((LEVELS + CURVES @ weights).clip(0, 255))

    before, after = source[known] + SHADOWS, curve[source[known]] + SHADOWS
    if not known.any() or np.abs(np.log(after / before)).max() > np.log(_largest_gain(rgb, model, style)):
        return rgb, 0
    relit = np.asarray(cv2.LUT(rgb, np.rint(curve).astype(np.uint8)), np.uint8)
    change = float(np.abs(after - before).mean())
    # Highlights that were clipped before the picture was reduced come out darker than the curve says.
    beside_highlights = cv2.dilate(relit, np.ones((3, 3), np.uint8)) >= 235
    lost = np.minimum(cv2.subtract(relit, model), int(change)) * beside_highlights
    return relit - lost, change


def _largest_gain(rgb: Pixels, model: Pixels, style: Style) -> float:
    # A strong colour has a channel that no gain moves, so the ground is judged by its grey.
    source, target = _quantiles(grey_of(rgb)), _quantiles(grey_of(model))
    unchanged = np.abs(target - source) <= 2
    if style is Style.PHOTO:
        unchanged &= (source > SHADOWS) & (source < 250)  # No gain moves a photo's blacks or its clipped sky.
    return LARGEST_GAIN_ON_A_GROUND if unchanged.mean() >= GROUND_SHARE else LARGEST_GAIN


def _quantiles(pixels: Pixels) -> np.ndarray:
    """Levels of all channels together, after a blur that evens out noise and sharpness."""
    stride = max(1, round(np.sqrt(pixels.size / 30_000)))
    samples = cv2.blur(pixels, (3, 3))[::stride, ::stride]
    below = np.bincount(samples.ravel(), minlength=256).cumsum()
    return np.asarray(np.searchsorted(below, QUANTILES * samples.size))


def _clipping(quantiles: np.ndarray) -> tuple[int, float]:
    """How much is clipped to white and, to settle a tie, how much contrast there is."""
    return int((quantiles >= 250).sum()), float(quantiles.std())
