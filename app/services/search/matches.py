"""Finding the stored images that show the same picture as a query."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from app import limits
from app.errors import Invalid, OriginalMissing
from app.runtime.extraction import Extractor
from app.services.collection import View
from app.services.filters import GroupedPage
from app.services.images.grouping import by_field
from app.services.images.inspecting import visible_picture
from app.services.inputs import ImageId, Key
from app.services.search.pipeline import candidates
from app.services.search.request import Box
from app.store import images, thumbnails
from app.store.images import Image
from features.frame import Frame
from features.keypoints import FORMAT, KEYPOINTS, vocabulary
from features.keypoints.sought import QUERY_SIDE, sought
from features.thumbnail import thumbnail
from retrieval.grouping import best_of_groups
from retrieval.matching.index import KeypointIndex
from retrieval.matching.match import Match
from retrieval.matching.query import Query
from retrieval.matching.search import search
from retrieval.metric import Mask
from retrieval.scan.index import Neighbours

FEWEST = 20
"""So many are proved even if fewer are asked for, so that the best is the same for any small `k`."""

Subject = int | str | bytes
"""What to look for: a stored image by its id or its key, or a file."""


class MatchOptions(GroupedPage):
    region: Box | None = None

    @model_validator(mode="after")
    def _within_reach(self) -> Self:
        if self.offset + self.k > limits.PAGE:
            raise ValueError(
                f"`offset` and `k` reach past {limits.PAGE} matches. Narrow the search by filters"
            )
        return self


class MatchParameters(MatchOptions):
    id: ImageId | None = Field(None, description="A stored image.")
    key: Key | None = Field(None, description="A stored image, by its key.")

    def subject(self, picture: bytes | None = None) -> Subject:
        given = [each for each in (self.id, self.key, picture) if each is not None]
        if len(given) != 1:
            raise Invalid("Say what to look for with exactly one of `id`, `key` and a file.")
        return given[0]


class Found(NamedTuple):
    image: Image
    match: Match


def find_matches(view: View, extractor: Extractor, subject: Subject, asked: MatchOptions) -> list[Found]:
    index = view.indexes.keypoints.at(view.db, view.head, view.catalogue)
    if isinstance(subject, bytes):
        file, own_ids = subject, []
    else:
        own = images.get(view.db, subject)
        file, own_ids = _best_file(view, own), [own.id]
    allowed = candidates(view, [asked], own_ids)
    query = Query(*extractor.run(partial(sought, file, asked.region), [file], asked.region, QUERY_SIDE))

    words, thumbnail_of = vocabulary.shipped(), partial(thumbnails.find, view.db)
    found: dict[int, Match] = {}

    def strongest(count: int, among: Mask) -> Neighbours:
        proved = search(index, query, words.centres, words.spreads, max(count, FEWEST), thumbnail_of, among)
        best = proved[:count]
        found.update((match.image, match) for match in best)
        return Neighbours(
            np.array([match.image for match in best], np.int64), np.array([1 - m.score for m in best])
        )

    groupings = by_field(view, asked.group_by, own_ids)
    kept = best_of_groups(strongest, asked.offset + asked.k, allowed, groupings).ids.tolist()
    page = sorted((found[image_id] for image_id in kept), key=Match.rank)[asked.offset :]
    stored = images.by_ids(view.db, [match.image for match in page])
    return [
        Found(stored[match.image], match.from_region(*asked.region) if asked.region else match)
        for match in page
        if match.image in stored  # An image may have been deleted just now.
    ]


def _best_file(view: View, image: Image) -> bytes:
    """The original shows small parts better, but the thumbnail will do."""
    with suppress(OriginalMissing):
        return visible_picture(view, image)
    return thumbnails.get(view.db, image.id)


def match_fields(results: list[Found], shape_image: Callable[[Image], Mapping[str, Any]]) -> dict[str, Any]:
    """Matches as JSON, alike in the API and on the command line."""
    return {
        "results": [
            {
                **shape_image(image),
                "score": match.score,
                "transform": match.transform.round(6).tolist(),
                "query_outline": match.query_outline.round(4).tolist(),
                "outline": match.outline.round(4).tolist(),
                "query_share": round(match.query_share, 4),
                "share": round(match.share, 4),
                "mirrored": match.mirrored,
            }
            for image, match in results
        ]
    }


@cache
def compile_matching() -> None:
    """Match a small picture with itself, so that the first request does not wait for the compiler."""
    frame = Frame(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8))
    file, keypoints = thumbnail(frame), np.frombuffer(KEYPOINTS.encode(frame), FORMAT)
    index = KeypointIndex().updated(np.array([1]), [keypoints]).updated(np.array([1]), [keypoints])
    words = vocabulary.shipped()
    search(index, Query(*sought(file, None)), words.centres, words.spreads, 1, lambda _: file)
