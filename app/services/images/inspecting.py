"""Looking at one image: what its features made of it, and pictures that are drawn from its original."""

from typing import NamedTuple

import numpy as np

from app.errors import NotFound
from app.runtime.extraction import Extractor
from app.services.catalogue.values import read_matrices
from app.services.collection import View
from app.store import images, thumbnails
from app.store.images import Image
from features.descriptor import Floats

PREVIEW_SIDE = 2048


class FeatureValues(NamedTuple):
    values: Floats
    vector: Floats


def feature_values(view: View, image_id: int) -> dict[str, FeatureValues]:
    """Each feature in use that the image has."""
    descriptors = view.space.descriptors
    stored = read_matrices(view.db, view.require([image_id]).tolist(), descriptors.values())
    vector = view.space.vectors(stored).reshape(-1)
    return {
        name: FeatureValues(values[0], np.nan_to_num(vector[view.space.layout.slices[name]]))
        for name, values in stored.items()
        if not np.isnan(values).any()
    }


def visible_picture(view: View, image: Image) -> bytes:
    """The best file of the image that the caller may learn from. For the read-only key, that is the thumbnail."""
    return thumbnails.get(view.db, image.id) if view.read_only else view.files.read(image)


def overlay(view: View, extractor: Extractor, image_id: int, name: str) -> bytes:
    overlays = {feature.name: feature.overlay for feature in view.catalogue.computed if feature.overlay}
    if name not in overlays:
        raise NotFound(f"No feature {name!r} has an overlay. Choose from {', '.join(overlays)}.")
    return extractor.draw(visible_picture(view, images.get(view.db, image_id)), overlays[name])


def preview(view: View, extractor: Extractor, image_id: int) -> bytes:
    return extractor.reduce(view.files.read(images.get(view.db, image_id)), PREVIEW_SIDE)
