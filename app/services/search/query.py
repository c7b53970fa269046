"""From any kind of query to a point in the feature space."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from app.errors import Invalid, Unavailable
from app.runtime.extraction import Extractor, feature_errors
from app.services.catalogue.space import Space
from app.services.catalogue.suiting import suited_weights
from app.services.catalogue.values import as_matrices, as_values, checked, read_matrices
from app.services.collection import View
from app.services.images.inspecting import visible_picture
from app.services.search.request import Search
from app.store import images
from app.store.values import Values
from features.color.histogram import COLOR_HISTOGRAM, mix_values
from features.decode import Region
from retrieval.metric import Doubles, Ids, Metric, mean_of


@dataclass(frozen=True)
class ResolvedQuery:
    point: Doubles
    """It is NaN in the features that the query says nothing about."""
    image_ids: Sequence[int] = ()
    """The stored images that the query is, or is a crop of. They are left out of the results."""
    examples: Sequence[Values] = ()
    """The values that the point was made from, unless they are those of the stored images."""

    def known_features(self, space: Space) -> Doubles:
        """1 for each feature that the query has, and 0 for the others."""
        return np.asarray(~np.isnan(space.layout.total(self.point)), np.float64)

    def usable(self, space: Space, feature_weights: Doubles) -> Doubles:
        """The weights, unless they are defaults that go wholly to own features which the query lacks."""
        is_stranded = (
            feature_weights is space.default_weights and not self.known_features(space) @ feature_weights
        )
        return space.built_in_weights if is_stranded else feature_weights

    def metric(self, space: Space, feature_weights: Doubles) -> Metric:
        """The distance from the query, by those of the weighted features that it has."""
        u = self.usable(space, feature_weights)
        if u is space.default_weights:
            u = suited_weights(space, self.point)
        u = u * self.known_features(space)
        if not u.any():
            raise Invalid(
                "The query has none of the chosen features. Leave out `features` and `weights`, "
                "or first give the image its values."
            )
        return space.metric(self.point, u / u.sum())


def resolve(view: View, extractor: Extractor, search: Search) -> ResolvedQuery:
    if search.query_count != 1:
        raise Invalid(
            "Say what to look for with exactly one of `id`, `key`, `color`, `text`, `vectors` and an uploaded file."
        )
    ids = [images.get(view.db, search.key).id] if search.key else list(dict.fromkeys(search.id))
    if search.region and search.picture is None and len(ids) != 1:
        raise Invalid("A region is a crop of one picture. Leave it out, or search by one image.")
    if ids and not search.region:
        return ResolvedQuery(mean_of(_stored_points(view, view.require(ids))), ids)

    if search.vectors:
        values = _vector_values(view.space, search.vectors)
    elif search.color:
        values = _color_values(search.color)
    elif search.text:
        values = _text_values(view, search.text)
    else:
        file = visible_picture(view, images.get(view.db, ids[0])) if ids else search.picture
        values = _picture_values(view, extractor, file or b"", search.region)
    return ResolvedQuery(point_of(view.space, [values]), ids, [values])


def point_of(space: Space, examples: Sequence[Values]) -> Doubles:
    """The point that stands for some examples."""
    return mean_of(space.points(as_matrices(examples, space.descriptors.values())))


def _stored_points(view: View, ids: Ids) -> Doubles:
    """The user's own features are read from the database, so that no index opens for one that has no weight."""
    space, built_in = view.space, view.index.main.vectors(ids)
    if not space.own:
        return built_in.astype(np.float64)
    points = space.points(read_matrices(view.db, ids.tolist(), space.own))
    points[:, : built_in.shape[1]] = built_in
    return points


def _picture_values(view: View, extractor: Extractor, file: bytes, region: Region | None) -> Values:
    ranked = [feature for feature in view.catalogue.computed if feature.name in view.space.descriptors]
    return extractor.describe(file, ranked, region).values


def _vector_values(space: Space, vectors: Mapping[str, Sequence[float]]) -> Values:
    space.require(vectors)
    values: dict[str, tuple[str, bytes]] = {}
    for name, numbers in vectors.items():
        descriptor = space.descriptors[name]
        row = checked(descriptor, numbers)
        with np.errstate(all="ignore"):
            is_usable = np.isfinite(space.points({name: row[None]})[0, space.layout.slices[name]]).all()
        if not is_usable:
            raise Invalid(
                f"The feature {name!r} has no distance from these values, as the cosine has none from zeros. "
                "Send values such as an image has."
            )
        values |= as_values(descriptor, row)
    return values


def _color_values(shares: dict[str, float]) -> Values:
    mix = []
    for color, share in shares.items():
        red, green, blue = bytes.fromhex(color.removeprefix("#"))
        mix.append(((red, green, blue), share))
    return as_values(COLOR_HISTOGRAM, mix_values(mix))


def _text_values(view: View, words: str) -> Values:
    embedder = view.catalogue.embedder
    if embedder is None or not embedder.understands_text:
        raise Invalid(
            "Searching by words needs a model that reads them. Start with `lookalike serve --semantic "
            "--model google/siglip-base-patch16-224`, or choose that model with PUT /model."
        )
    if embedder.descriptor.key not in view.space.keys:
        raise Unavailable(
            "Words can be searched once every image has been read. See GET /status for progress."
        )
    with feature_errors():
        return as_values(embedder.descriptor, embedder.embed_text(words))
