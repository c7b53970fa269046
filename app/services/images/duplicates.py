"""Groups of copies."""

from bisect import bisect_right

from app.services.collection import View
from app.store import images
from app.store.images import Image
from retrieval.metric import Ids


def duplicate_groups(view: View, after: int = 0) -> list[Ids]:
    """The groups of near-duplicates whose smallest id is above `after`, in that order."""
    groups = view.indexes.duplicates.groups(view.db, view.head)
    return groups[bisect_right(groups, after, key=lambda group: int(group[0])) :]


def duplicate_images(view: View) -> list[list[Image]]:
    return [images.in_order(view.db, group.tolist()) for group in duplicate_groups(view)]
