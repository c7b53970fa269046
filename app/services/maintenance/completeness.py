"""Whether images have all that should have been extracted from them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from app.store import gaps, thumbnails, values
from features.descriptor import Descriptor, Feature


def incomplete_images(db: Connection, ids: Sequence[int], features: Sequence[Feature]) -> list[int]:
    """Those with no thumbnail, or with neither a sound value of some feature nor a gap that the backfill knows."""
    stored: dict[str, dict[int, bytes]] = defaultdict(dict)
    for image_id, name, data in values.read(db, ids, {feature.name: feature.version for feature in features}):
        stored[name][image_id] = data
    open_gaps = gaps.of_images(db, ids)
    everyone = set(ids)
    incomplete = everyone - thumbnails.present(db, ids)
    for feature in features:
        lacking = everyone - _with_sound_values(feature, stored[feature.name])
        incomplete |= {image_id for image_id in lacking if (image_id, feature.name) not in open_gaps}
    return sorted(incomplete)


def _with_sound_values(feature: Feature, stored: dict[int, bytes]) -> set[int]:
    if not isinstance(feature, Descriptor):
        return set(stored)
    size = 4 * feature.size
    whole = {image_id: data for image_id, data in stored.items() if len(data) == size}
    matrix = np.frombuffer(b"".join(whole.values()), "<f4").reshape(len(whole), feature.size)
    return set(np.array(list(whole))[np.isfinite(matrix).all(axis=1)].tolist())
