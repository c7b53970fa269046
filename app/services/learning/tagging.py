"""Teaching a tag, and renaming, merging and deleting it."""

from collections.abc import Iterable, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from app import limits
from app.errors import NotFound
from app.services.collection import Change, Collection
from app.services.filters import Filters
from app.services.images.details import labelled
from app.services.images.editing import find_all
from app.services.inputs import ImageId, Strict, Tag
from app.store import changed_images, images, refused_tags, sessions
from app.store.database import batches
from app.store.images import Image
from app.store.tables.images import images as images_table

Marked = Annotated[list[ImageId], Field(max_length=limits.MARKS)]


class Marks(Strict):
    """Verdicts on images, for one tag."""

    model_config = Strict.model_config | {
        "json_schema_extra": {"examples": [{"relevant": [4, 9], "irrelevant": [2]}]}
    }

    relevant: Marked = Field([], description="These get the tag.")
    irrelevant: Marked = Field([], description="These are refused for the tag, and lose it if they have it.")
    withdrawn: Marked = Field([], description="These become neither tagged nor refused.")

    def model_post_init(self, _: object) -> None:
        relevant, irrelevant, withdrawn = set(self.relevant), set(self.irrelevant), set(self.withdrawn)
        if torn := (relevant & irrelevant) | (withdrawn & (relevant | irrelevant)):
            raise ValueError(f"image {min(torn)} has marks that contradict each other; send only one")


class Saving(Strict):
    tag: Tag
    include_query: bool = Field(False, description="Also tag the stored images that the session began with.")


def mark(collection: Collection, tag: str, marks: Marks) -> None:
    """Record all of the marks or, if an image is unknown, none."""
    if marks.relevant or marks.irrelevant or marks.withdrawn:
        with collection.changing() as change:
            _record(change, tag, marks)


def save_session(collection: Collection, session_id: str, saving: Saving) -> Marks:
    """Give a tag the marks of a session's images that still exist, and return those marks."""
    with collection.changing() as change:
        state = sessions.get(change.db, session_id)
        grades = dict.fromkeys(state.query_ids if saving.include_query else (), 1) | state.marks
        existing = images.by_ids(change.db, list(grades))
        marks = Marks.model_construct(
            relevant=[image_id for image_id in existing if grades[image_id] > 0],
            irrelevant=[image_id for image_id in existing if grades[image_id] < 0],
        )
        _record(change, saving.tag, marks)
    return marks


def rename(collection: Collection, tag: str, new_name: str | None) -> int:
    """Move a tag's images and refusals to another name, or drop them if there is none.

    Where two tags that merge disagree about an image, it is tagged. Returns how many images had the tag.
    """
    # The index is asked before the lock is taken. Any image that has changed since may have the tag too.
    with collection.view() as view:
        seen_revision = view.head.revision
        seen_ids = np.flatnonzero(view.allowed(Filters(tag=[tag]))).tolist()
    with collection.changing(long=True) as change:
        later = changed_images.since(change.db, images_table.c.revision, seen_revision)
        refused = refused_tags.image_ids(change.db, tag)
        refused_tags.remove_tag(change.db, tag)
        count = sum(_retag(change, ids, tag, new_name) for ids in batches(sorted({*seen_ids, *later})))
        if not count and not refused:
            raise unknown_tag(tag)
        if new_name is not None:
            for ids in batches(refused):
                untagged = [each.id for each in images.in_order(change.db, ids) if new_name not in each.tags]
                refused_tags.add(change.db, new_name, untagged)
    return count


def unknown_tag(tag: str) -> NotFound:
    return NotFound(f"No image has the tag {tag!r}. List the tags with GET /tags, or tag an image first.")


def _record(change: Change, tag: str, marks: Marks) -> None:
    relevant = set(marks.relevant)
    marked = find_all(change.db, list({*relevant, *marks.irrelevant, *marks.withdrawn}))
    gaining = [image for image in marked if image.id in relevant and tag not in image.tags]
    losing = [image for image in marked if image.id not in relevant and tag in image.tags]
    changed = [labelled(image, [*image.tags, tag], image.metadata) for image in gaining]
    images.save(change.db, [*changed, *_renamed(losing, tag, None)], change.revision)
    refused_tags.remove(change.db, tag, [*relevant, *marks.withdrawn])
    refused_tags.add(change.db, tag, set(marks.irrelevant))


def _retag(change: Change, ids: Sequence[int], tag: str, new_name: str | None) -> int:
    tagged = [image for image in images.in_order(change.db, ids) if tag in image.tags]
    images.save(change.db, _renamed(tagged, tag, new_name), change.revision)
    return len(tagged)


def _renamed(tagged: Iterable[Image], tag: str, new_name: str | None) -> Iterable[Image]:
    for image in tagged:
        names = dict.fromkeys(new_name if name == tag else name for name in image.tags)
        yield image._replace(tags=[name for name in names if name is not None])
