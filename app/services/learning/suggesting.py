"""What a tag has learned: which other images deserve it, and which of its own may not."""

from functools import partial
from typing import NamedTuple

import numpy as np

from app.services.collection import Collection, View
from app.services.filters import Filters, Page
from app.services.learning.tagging import Marks, mark, unknown_tag
from app.store import images, refused_tags
from app.store.images import Image
from retrieval.learning.tags.doubts import doubts
from retrieval.learning.tags.lesson import Lesson
from retrieval.learning.tags.suggestions import suggest
from retrieval.metric import Doubles, Floats, Ids, Metric


class Judged(NamedTuple):
    image: Image
    probability: float
    """That the image deserves the tag."""


def suggestions(view: View, tag: str, page: Page) -> tuple[list[Judged], float | None]:
    """A page of the images that are neither tagged nor refused, and how many of them all deserve the tag."""
    lesson = lesson_of(view, tag)
    if lesson.is_empty:
        raise unknown_tag(tag)
    return _suggested(view, lesson, page)


def next_round(
    collection: Collection, tag: str, marks: Marks, page: Page
) -> tuple[list[Judged], float | None]:
    """Record the marks, and suggest. A tag whose last mark was withdrawn has no suggestions."""
    if page.where:
        with collection.view() as view:
            view.allowed(page)  # A request that is refused must mark nothing.
    mark(collection, tag, marks)
    with collection.view() as view:
        lesson = lesson_of(view, tag)
        return ([], None) if lesson.is_empty else _suggested(view, lesson, page)


def doubted(view: View, tag: str, page: Page) -> list[Judged]:
    """A page of the tagged images, least fitting first."""
    lesson = lesson_of(view, tag)
    if not len(lesson.members) and not len(lesson.refused):
        raise unknown_tag(tag)
    ids, probabilities = doubts(view.index, lesson)
    passing = view.allowed(page)[ids]
    return _page_of(view, ids[passing], probabilities[passing], page)


def lesson_of(view: View, tag: str) -> Lesson:
    is_member = view.allowed(Filters(tag=[tag]))
    refused = np.array(refused_tags.image_ids(view.db, tag), np.int64)
    refused = refused[view.index.holds(refused)]
    return Lesson(np.flatnonzero(is_member), refused[~is_member[refused]], partial(_distance_from, view))


def _distance_from(view: View, point: Floats) -> Metric:
    return view.space.metric(point, view.space.starting_weights())


def _suggested(view: View, lesson: Lesson, page: Page) -> tuple[list[Judged], float | None]:
    found = suggest(view.index, lesson, view.allowed(page), page.offset + page.k)
    return _page_of(view, found.ids, found.probabilities, page), found.remaining


def _page_of(view: View, ids: Ids, probabilities: Doubles, page: Page) -> list[Judged]:
    cut = slice(page.offset, page.offset + page.k)
    by_id = dict(zip(ids[cut].tolist(), probabilities[cut].tolist(), strict=True))
    return [Judged(image, by_id[image.id]) for image in images.in_order(view.db, list(by_id))]
