"""A set of features as one vector space."""

import hashlib
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from app.errors import Conflict, Invalid, Unavailable
from features.descriptor import Descriptor
from features.reference import reference, to_vectors, vector_digest
from retrieval.metric import Doubles, Floats, Layout, Metric


class Space:
    def __init__(self, descriptors: Sequence[Descriptor]) -> None:
        self.descriptors = {descriptor.name: descriptor for descriptor in descriptors}
        references = [reference(descriptor) for descriptor in descriptors]
        self.layout = Layout(
            names=tuple(self.descriptors),
            sizes=tuple(len(descriptor.components) for descriptor in descriptors),
            mean=np.concatenate([[], *(each.mean for each in references)]),
            variance=np.concatenate([[], *(each.variance for each in references)]),
        )
        weights = np.array([each.weight for each in references], np.float64)
        self.default_weights: Doubles = weights / weights.sum()
        self.keys = frozenset(descriptor.key for descriptor in descriptors)
        digests = " ".join(map(vector_digest, descriptors))
        self.version = hashlib.sha256(digests.encode()).hexdigest()[:12]
        """It changes with anything that changes an image's vector."""

    def vectors(self, values: Mapping[str, Floats]) -> Floats:
        """Each feature's values (n, size) as ranking vectors (n, width). What is missing or NaN becomes NaN."""
        rows = max((len(matrix) for matrix in values.values()), default=0)
        vectors = np.full((rows, self.layout.width), np.nan, np.float32)
        for name, part in self.layout.slices.items():
            known = ~np.isnan(values[name][:, 0]) if name in values else np.zeros(rows, bool)
            if known.any():
                vectors[known, part] = to_vectors(self.descriptors[name], values[name][known])
        return vectors

    def starting_weights(
        self, features: Collection[str] | None = None, weights: Mapping[str, float] | None = None
    ) -> Doubles:
        """The feature weights u: the defaults, or the given proportions, within the given features."""
        if not self.descriptors:
            raise Unavailable("Every feature is being filled in again. Follow the progress at GET /status.")
        self.require([*(features or ()), *(weights or ())])
        shares = self.by_name(self.default_weights) if weights is None else weights
        chosen = features or self.descriptors
        u = np.array([shares.get(name, 0.0) if name in chosen else 0.0 for name in self.descriptors])
        if not u.any():
            raise Invalid(
                "No feature has any weight. Give at least one of the chosen features a weight above 0."
            )
        u /= u.max()  # Huge proportions would otherwise overflow their sum.
        return np.asarray(u / u.sum())

    def surviving_weights(
        self, features: Collection[str] | None, weights: Mapping[str, float] | None
    ) -> Doubles:
        """As `starting_weights`, for a choice made earlier, some of whose features may be out of use by now."""
        if features is None and weights is None:
            return self.starting_weights()
        chosen = [name for name in features or weights or () if weights is None or weights.get(name)]
        surviving = [name for name in chosen if name in self.descriptors]
        if not surviving:
            raise Conflict(
                f"This was made with the features {', '.join(chosen)}, none of which is in use now. "
                "See GET /status for whether they are being filled in, or make it again with others."
            )
        return self.starting_weights(surviving, weights and {name: weights[name] for name in surviving})

    def metric(self, point: Floats | Doubles, feature_weights: Doubles) -> Metric:
        """The distance from `point` before any feedback. Unknown components take the reference mean."""
        known = np.where(np.isnan(point), self.layout.mean, point)
        return Metric(self.layout, known, feature_weights, np.ones(self.layout.width))

    def require(self, names: Collection[str]) -> None:
        for name in names:
            if name not in self.descriptors:
                raise Invalid(f"No feature {name!r} is in use. Choose from {', '.join(self.descriptors)}.")

    def by_name(self, by_feature: Doubles) -> dict[str, float]:
        return dict(zip(self.layout.names, by_feature.tolist(), strict=True))

    def split(self, by_component: Doubles) -> dict[str, list[float]]:
        return {name: by_component[part].tolist() for name, part in self.layout.slices.items()}
