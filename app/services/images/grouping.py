"""Keeping one image for each value of a field."""

from collections.abc import Sequence

from app.services.collection import View
from app.store import images


def best_of_each_group(
    view: View, ranked: Sequence[int], group_by: str | None, query_ids: Sequence[int] = ()
) -> list[int]:
    """The first of the ranked ids for each value of the field, without the groups of the query's images."""
    if group_by is None:
        return list(ranked)
    seen = {repr(image.metadata.get(group_by)) for image in images.in_order(view.db, query_ids)}
    kept = []
    for image in images.in_order(view.db, ranked):
        value = image.metadata.get(group_by)
        if value is None or repr(value) not in seen:
            kept.append(image.id)
        seen.add(repr(value))
    return kept
