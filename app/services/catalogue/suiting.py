"""Default weights that suit the query: outline counts for a thing, and colour and texture for a scene."""

from functools import lru_cache

import numpy as np

from app.services.catalogue.space import Space
from features.reference import Reference, object_likeness, reference
from features.registry import CLASSICAL
from retrieval.metric import Doubles, Floats


def suited_weights(space: Space, point: Floats | Doubles) -> Doubles:
    """The space's default weights, shifted by how much the point looks like one object. They sum to 1."""
    references, gains = _constants(space)
    vectors = [point[space.layout.slices[name]] for name in references]
    weights = space.default_weights * (1 + gains * object_likeness(list(references.values()), vectors))
    return np.asarray(weights / weights.sum())


@lru_cache(maxsize=16)
def _constants(space: Space) -> tuple[dict[str, Reference], Doubles]:
    """The classical features' references, and the share of its weight that each feature gains for an object."""
    references = {name: reference(each) for name, each in space.descriptors.items() if each in CLASSICAL}
    gains = {name: each.shift / each.weight for name, each in references.items()}
    return references, np.array([gains.get(name, 0.0) for name in space.descriptors])
