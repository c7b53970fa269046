"""The images that fit one of a classifier's labels best."""

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from app.errors import Invalid
from app.services.collection import View
from app.services.filters import GroupedPage
from app.services.images import grouping
from app.services.learning.classifying import Fitted, rows_of
from app.store import images
from app.store.database import batches
from app.store.images import Image
from retrieval.grouping import best_of_groups
from retrieval.metric import Doubles, Floats, Mask
from retrieval.scan.scores import ScoreTable, highest, score_table

TABLES_KEPT = 8


class ScoredImage(NamedTuple):
    image: Image
    score: float


def best_of_class(
    view: View, fitted: Fitted, label: str, page: GroupedPage, *, labelled: bool = False
) -> list[ScoredImage]:
    """With `labelled`, only the images whose highest score is that of this label."""
    if label not in fitted.labels:
        raise Invalid(f"The classifier has no label {label!r}. Choose from {', '.join(fitted.labels)}.")
    allowed, groupings = view.allowed(page).copy(), grouping.by_field(view, page.group_by)
    retrieve = partial(highest, _scorer(fitted, label, labelled).by_id(view, allowed))
    best_ids, scores = best_of_groups(retrieve, page.offset + page.k, allowed, groupings)
    by_id = dict(zip(best_ids[page.offset :].tolist(), scores[page.offset :].tolist(), strict=True))
    return [ScoredImage(image, by_id[image.id]) for image in images.in_order(view.db, list(by_id))]


class _Scorer:
    """Scores images for one label of one fit. It keeps the scores, since finding them reads every vector."""

    def __init__(self, fitted: Fitted, label: str, labelled: bool) -> None:
        self._fitted = fitted
        self._column = fitted.labels.index(label)
        self._labelled = labelled
        self._table: ScoreTable | None = None

    def by_id(self, view: View, allowed: Mask) -> Doubles:
        fitted = self._fitted
        if not fitted.paper_features:
            table = self._table = score_table(
                view.index.for_learning(fitted.space.layout), self._score, self._table
            )
            return table.scores
        scores = np.full(len(allowed), np.nan)
        for batch in batches(np.flatnonzero(allowed).tolist()):
            ids = np.array(batch)
            scores[ids] = self._score(rows_of(view, fitted.space, ids, fitted.paper_features))
        return scores

    def _score(self, rows: Floats) -> Doubles:
        """NaN leaves an image out."""
        scores = self._fitted.scores(rows)
        is_left_out = np.isnan(rows[:, self._fitted.telling_columns]).all(axis=1)
        if self._labelled:
            is_left_out |= scores.argmax(axis=1) != self._column
        return np.where(is_left_out, np.nan, scores[:, self._column])


_scorer = lru_cache(maxsize=TABLES_KEPT)(_Scorer)
