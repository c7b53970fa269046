"""Weight for features that have none by default, where they tell a tag's images from the others."""

import numpy as np

from retrieval.metric import Doubles, Floats, Layout, mean_of

LEAST_EXAMPLES = 3
LUCK = 3.0
"""A separation must exceed so many of its standard errors."""


def with_earned(layout: Layout, weights: Doubles, members: Floats, background: Floats) -> Doubles:
    """Each feature with no weight gets a share by how well it separates the two, beside the weighted ones."""
    centre = mean_of(members)
    counts = np.count_nonzero(~np.isnan(layout.total(members)), axis=0)
    own, others = (layout.total(np.square(rows - centre)) for rows in (members, background))
    # These factors make both the distance to a centre of equally many images, none of them the image itself.
    own *= (counts + 1) / np.maximum(counts - 1, 1)

    earned = np.zeros(len(weights))
    for feature in np.flatnonzero(weights == 0):
        earned[feature] = _separation(own[:, feature], others[:, feature]) ** 2
    if not earned.any():
        return weights
    kept = _separation(np.nan_to_num(own) @ weights, np.nan_to_num(others) @ weights) ** 2 + 0.1
    return np.asarray((earned + kept * weights) / (earned.sum() + kept))


def _separation(own: Doubles, others: Doubles) -> float:
    """From 0 to 1: how surely a tagged image is nearer than another, less what luck could give."""
    own, others = own[~np.isnan(own)], others[~np.isnan(others)]
    if min(len(own), len(others)) < LEAST_EXAMPLES:
        return 0.0
    lead = np.sign(others - own[:, None]).mean()
    error = np.sqrt((1 - lead**2 + 0.1) * (1 / len(own) + 1 / len(others)) / 3)
    return max(0.0, float(lead - LUCK * error))
