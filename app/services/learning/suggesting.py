"""What a tag has learned: which other images deserve it, and which of its own may not."""

from typing import NamedTuple

from app.services.collection import Collection, View
from app.services.filters import Page
from app.services.learning.lessons import lesson_of
from app.services.learning.tagging import Marks, mark, unknown_tag
from app.store import images
from app.store.images import Image
from retrieval.learning.tags.doubts import doubts
from retrieval.learning.tags.lesson import Lesson
from retrieval.learning.tags.suggestions import suggest
from retrieval.metric import Doubles, Ids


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
    if not len(lesson.judged):
        raise unknown_tag(tag)
    passing = lesson.members[view.allowed(page)[lesson.members]]
    return _page_of(view, *doubts(lesson, passing), page)


def _suggested(view: View, lesson: Lesson, page: Page) -> tuple[list[Judged], float | None]:
    allowed = view.allowed(page) if page.narrow_anything() else None
    found = suggest(lesson, page.offset + page.k, allowed)
    return _page_of(view, found.ids, found.probabilities, page), found.remaining


def _page_of(view: View, ids: Ids, probabilities: Doubles, page: Page) -> list[Judged]:
    cut = slice(page.offset, page.offset + page.k)
    by_id = dict(zip(ids[cut].tolist(), probabilities[cut].tolist(), strict=True))
    return [Judged(image, by_id[image.id]) for image in images.in_order(view.db, list(by_id))]
