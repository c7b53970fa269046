"""The groups that a ranking may show one image of: a field's values, and copies of one picture."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from app.services.collection import View
from retrieval.filters.terms import span_of_term
from retrieval.filters.values import images_per_value, terms_by_image
from retrieval.grouping import Grouping
from retrieval.metric import Ids, Mask


def by_field(view: View, group_by: str | None, query_ids: Sequence[int] = ()) -> list[Grouping]:
    """The grouping that `group_by` asks for, if any. It leaves out the groups of the query's images."""
    if group_by is None:
        return []
    fields = view.fields
    field = fields.find(group_by)

    def members(terms: Sequence[bytes]) -> Mask:
        return fields.index.having(map(span_of_term, terms), len(view.index.present))

    groups_of = partial(terms_by_image, fields.index, field)
    return [Grouping(groups_of, members, images_per_value(fields.index, field), query_ids)]


def by_picture(view: View) -> Grouping:
    duplicates = view.indexes.duplicates

    def groups_of(ids: Ids) -> dict[int, list[int]]:
        labels = duplicates.labels(view.db, view.head, ids)
        return {image_id: [label] for image_id, label in zip(ids.tolist(), labels.tolist(), strict=True)}

    def members(labels: Sequence[int]) -> Ids:
        return duplicates.members(view.db, view.head, np.array(labels, np.int64), len(view.index.present))

    return Grouping(groups_of, members)
