"""From any kind of query to a point in the feature space."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from app.errors import Invalid, Unavailable
from app.services.collection import View
from app.services.extraction import feature_errors
from app.services.options import Query
from app.services.space import Space
from app.store import images
from features.color.histogram import COLOR_HISTOGRAM, mix_values
from features.decode import Region
from features.descriptor import Floats
from retrieval.metric import Doubles, Metric


@dataclass(frozen=True)
class Subject:
    """What is being looked for."""

    point: Floats
    """NaN in the features that it says nothing about."""
    image_id: int | None = None
    """The stored image that it is, or is a crop of."""
    values: Mapping[str, Floats] = field(default_factory=dict)
    """By feature key, unless they are a stored image's."""

    def metric(self, space: Space, feature_weights: Doubles) -> Metric:
        """The distance from the subject, by the weighted features that it has."""
        u = feature_weights * ~np.isnan(space.layout.total(self.point))
        if not u.any():
            raise Invalid("The query has none of the chosen features. Leave out `features` and `weights`.")
        return space.metric(self.point, u / u.sum())


def point_of(space: Space, values: Mapping[str, Floats]) -> Floats:
    """One image's values, by feature key, as a vector."""
    rows = {name: values[d.key][None] for name, d in space.descriptors.items() if d.key in values}
    return space.vectors(rows)[0] if rows else np.full(space.layout.width, np.nan, np.float32)


def resolve(view: View, query: Query, upload: bytes | None, region: Region | None) -> Subject:
    if query.kinds + (upload is not None) != 1:
        raise Invalid(
            "Say what to look for with exactly one of `id`, `key`, `color`, `text` and an uploaded file."
        )
    if region and (query.color or query.text):
        raise Invalid("A region is a crop of a picture. Leave it out, or search by an image.")
    image_id = images.get(view.db, query.key).id if query.key else query.id
    if image_id and not region:
        return Subject(view.index.vectors(view.require([image_id]))[0], image_id)
    if query.color:
        mix = [(_rgb(color), share) for color, share in query.color.items()]
        values = {COLOR_HISTOGRAM.key: mix_values(mix)}
    elif query.text:
        values = _meaning(view, query.text)
    else:
        data = view.collection.original(view.db, images.get(view.db, image_id)) if image_id else upload
        values = view.collection.extractor.describe(
            data or b"", [*view.space.descriptors.values()], region
        ).values
    return Subject(point_of(view.space, values), image_id, values)


def _rgb(color: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(color.removeprefix("#"))
    return red, green, blue


def _meaning(view: View, words: str) -> dict[str, Floats]:
    embedder = view.collection.features.embedder(view.head)
    if embedder is None or not embedder.understands_text:
        raise Invalid(
            "Searching by words needs a model that reads them. Install the `semantic` extra, and start with "
            "`lookalike serve --semantic --model google/siglip-base-patch16-224`."
        )
    if embedder.descriptor.key not in view.space.keys:
        raise Unavailable(
            "Words can be searched once every image has been read. See GET /status for progress."
        )
    with feature_errors():
        return {embedder.descriptor.key: embedder.embed_text(words)}
