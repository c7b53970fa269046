"""Gathering what a tag is learned from: its images, its refusals, its words and the features to use."""

from functools import lru_cache

import numpy as np

from app.runtime.extraction import feature_errors
from app.services.catalogue.space import Space
from app.services.catalogue.suiting import suited_weights
from app.services.collection import View
from app.services.filters import Filters
from app.store import refused_tags
from features.semantic import Embedder
from retrieval.learning.tags.earning import with_earned
from retrieval.learning.tags.lesson import BACKGROUND, Lesson, sample
from retrieval.metric import Doubles, Floats, Ids, mean_of
from retrieval.scan.joint import JointIndex


def lesson_of(view: View, tag: str) -> Lesson:
    is_member = view.allowed(Filters(tag=[tag]))
    members, refused = np.flatnonzero(is_member), np.array(refused_tags.image_ids(view.db, tag), np.int64)
    # The refusals were read later than the indexes, so they may tell of a change that those have not seen.
    refused = refused[view.index.holds(refused)]
    return lesson_from(view.space, view.index, members, refused[~is_member[refused]], _words(view, tag))


def lesson_from(
    space: Space,
    index: JointIndex,
    members: Ids,
    refused: Ids,
    words: dict[str, Floats] | None = None,
    weights: Doubles | None = None,
) -> Lesson:
    """`words` holds the tag's name as the values of a feature. `weights` replace those that suit the tag."""
    if weights is None:
        weights = _suited_weights(space, index.for_learning(space.layout), members)
    used = space.without_idle(space.by_name(weights))
    weights = used.weights_from(space.by_name(weights))
    index = index.for_learning(used.layout, weights)
    return Lesson(index, weights, members, refused, used.vectors(words)[0] if words else None)


def _suited_weights(space: Space, index: JointIndex, members: Ids) -> Doubles:
    weights = space.starting_weights()
    if not len(members):
        return space.built_in_weights
    examples = index.vectors(sample(members))
    centre = mean_of(examples)
    is_known = ~np.isnan(space.layout.total(centre))
    weights = suited_weights(space, centre) if weights @ is_known else space.built_in_weights
    if weights.all():
        return weights
    return with_earned(space.layout, weights, examples, index.vectors(index.sample(BACKGROUND, members)))


def _words(view: View, tag: str) -> dict[str, Floats] | None:
    embedder = view.catalogue.embedder
    if embedder is None or not embedder.understands_text or embedder.descriptor.key not in view.space.keys:
        return None
    with feature_errors():
        return {embedder.descriptor.name: _embedded(embedder, tag.replace("_", " "))[None]}


@lru_cache(maxsize=256)
def _embedded(embedder: Embedder, words: str) -> Floats:
    """It is kept, as a model takes longer to read the words than all the rest of a round."""
    return embedder.embed_text(words)
