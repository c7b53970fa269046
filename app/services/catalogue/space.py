"""A set of features as one vector space."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

import numpy as np

from app.errors import Conflict, Invalid, Unavailable
from app.services.catalogue import own
from features.descriptor import Descriptor
from features.reference import reference, to_vectors, vector_digest
from retrieval.calibration import Calibration
from retrieval.metric import Doubles, Floats, Layout, Metric
from retrieval.scan.joint import FARTHEST


class Space:
    def __init__(
        self, descriptors: Sequence[Descriptor], calibrations: Mapping[str, Calibration] | None = None
    ) -> None:
        """The features with `calibrations` are the user's own, and come last. The others ship with theirs."""
        self.calibrations = dict(calibrations or {})
        self.built_in = [each for each in descriptors if each.name not in self.calibrations]
        self.own = [each for each in descriptors if each.name in self.calibrations]
        self.descriptors = {each.name: each for each in (*self.built_in, *self.own)}
        references = [reference(each) for each in self.built_in]
        measured = [self.calibrations[each.name] for each in self.own]
        self.layout = Layout(
            names=tuple(self.descriptors),
            sizes=tuple(len(each.components) for each in self.descriptors.values()),
            mean=np.concatenate(
                [[], *(each.mean for each in references), *(np.zeros_like(each.centre) for each in measured)]
            ),
            variance=np.concatenate(
                [[], *(each.variance for each in references), *(each.variance for each in measured)]
            ),
        )
        weights = np.array([each.weight for each in references], np.float64)
        shares = np.array([each.weight for each in self.own], np.float64)
        self.built_in_weights: Doubles = np.append(weights / weights.sum(), np.zeros(len(shares)))
        """The default weights as they would be without the user's own features."""
        self.default_weights: Doubles = np.append(
            weights / weights.sum() * max(0, 1 - shares.sum()), shares / max(1, shares.sum())
        )
        self.keys = frozenset(descriptor.key for descriptor in descriptors)
        digests = [*map(vector_digest, self.built_in), *map(own.digest, self.own, measured)]
        self.version = hashlib.sha256(" ".join(digests).encode()).hexdigest()[:12]
        """It changes with anything that changes an image's vector."""

    def only(self, names: Collection[str]) -> "Space":
        kept = tuple(name for name in self.descriptors if name in names)
        return self if len(kept) == len(self.descriptors) else _subspace(self, kept)

    def without_idle(self, weights: Mapping[str, float]) -> "Space":
        """The space less those of the user's own features that have no weight, which must cost nothing."""
        return self.only(
            [name for name in self.descriptors if name not in self.calibrations or weights.get(name)]
        )

    def weights_from(self, by_name: Mapping[str, float]) -> Doubles:
        return np.array([by_name.get(name, 0.0) for name in self.descriptors])

    def vectors(self, values: Mapping[str, Floats]) -> Floats:
        """Each feature's values (n, size) as ranking vectors (n, width). What is missing or NaN becomes NaN."""
        return self.points(values).clip(-FARTHEST, FARTHEST).astype(np.float32)

    def points(self, values: Mapping[str, Floats]) -> Doubles:
        """As `vectors`, in the double precision that keeps the order of an own feature's distances exact."""
        rows = max((len(matrix) for matrix in values.values()), default=0)
        points = np.full((rows, self.layout.width), np.nan)
        for name, part in self.layout.slices.items():
            known = ~np.isnan(values[name][:, 0]) if name in values else np.zeros(rows, bool)
            if known.any():
                points[known, part] = self._scaled(self.descriptors[name], values[name][known])
        return points

    def _scaled(self, descriptor: Descriptor, values: Floats) -> Floats | Doubles:
        if descriptor.name in self.calibrations:
            return self.calibrations[descriptor.name].scaled(own.points(descriptor, values))
        return to_vectors(descriptor, values)

    def starting_weights(
        self, features: Collection[str] | None = None, weights: Mapping[str, float] | None = None
    ) -> Doubles:
        """The feature weights u: the defaults, or the given proportions, within the given features."""
        if not (self.default_weights.any() or features or weights):
            raise Unavailable("Every feature is being filled in again. Follow the progress at GET /status.")
        self.require([*(features or ()), *(weights or ())])
        if weights is None and not features:
            return self.default_weights
        shares = self._shares_of(features or ()) if weights is None else weights
        u = self.weights_from({name: shares.get(name, 0.0) for name in features or shares})
        if not u.any():
            raise Invalid(
                "No feature has any weight. Give at least one of the chosen features a weight above 0."
            )
        u /= u.max()  # Huge proportions would otherwise overflow their sum.
        return np.asarray(u / u.sum())

    def _shares_of(self, features: Collection[str]) -> dict[str, float]:
        """The default weights of these features. One that has none counts as much as the others do on average."""
        defaults = self.by_name(self.default_weights)
        weighted = [defaults[name] for name in features if defaults[name]] or [1.0]
        return {name: defaults[name] or sum(weighted) / len(weighted) for name in features}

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


@lru_cache(maxsize=16)
def _subspace(space: Space, names: tuple[str, ...]) -> Space:
    calibrations = {name: space.calibrations[name] for name in names if name in space.calibrations}
    return Space([space.descriptors[name] for name in names], calibrations)
