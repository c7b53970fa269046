"""Soft bins of hue, saturation and value, so that a slight change of colour moves a histogram slightly."""

import numpy as np

from features.compiled import compiled
from features.descriptor import Floats, Pixels

# Bin centres in degrees. They are closest where photos hold the most kinds of thing: skin, earth and leaves.
HUES = {
    "red": 0,
    "orange": 20,
    "amber": 40,
    "yellow": 60,
    "lime": 90,
    "green": 130,
    "cyan": 180,
    "azure": 210,
    "blue": 240,
    "violet": 280,
    "rose": 330,
}
VALUES = ("dark", "medium", "light")
GREYS = ("black", "grey", "white")

_HUE_POSITIONS = np.interp(np.arange(256) * 360 / 256, [*HUES.values(), 360], range(len(HUES) + 1))
_HUE_COUNT = len(HUES)


@compiled
def _soft_counts(hsv: Pixels, weights: Floats, rings: int) -> Floats:
    """Share each colour's weight among the 8 bins around it, to shape (hue, saturation, value).

    Saturation 0 is grey. The last hue is the first one again.
    """
    counts = np.zeros((_HUE_COUNT + 1, rings + 1, len(VALUES)), np.float32)
    for i in range(len(hsv)):
        value = hsv[i, 2] / 255
        # Saturation is mostly noise in the dark, so it fades there. Its root gives pale colours more room.
        saturation = np.sqrt(hsv[i, 1] / 255 * value**2 / (value**2 + 0.01))
        h, s, v = _HUE_POSITIONS[hsv[i, 0]], rings * min(1.03 * saturation, 0.9999), 1.9999 * value
        low_h, low_s, low_v = int(h), int(s), int(v)
        for dh, share_h in enumerate((low_h + 1 - h, h - low_h)):
            for ds, share_s in enumerate((low_s + 1 - s, s - low_s)):
                share = weights[i] * share_h * share_s
                counts[low_h + dh, low_s + ds, low_v] += share * (low_v + 1 - v)
                counts[low_h + dh, low_s + ds, low_v + 1] += share * (v - low_v)
    return counts


def bin_names(saturations: tuple[str, ...]) -> tuple[str, ...]:
    return (*GREYS, *(f"{v} {s} {hue}" for hue in HUES for s in saturations for v in VALUES))


def bin_shares(hsv: Pixels, weights: Floats, saturations: tuple[str, ...]) -> Floats:
    """The share of the weight in each of `bin_names`, for colours (..., 3) with weights (...)."""
    counts = _soft_counts(hsv.reshape(-1, 3), weights.ravel(), len(saturations))
    counts[0] += counts[-1]
    bins = np.concatenate([counts[:-1, 0].sum(axis=0), counts[:-1, 1:].ravel()])
    return np.asarray(bins / bins.sum(), np.float32)
