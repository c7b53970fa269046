"""Which features this process can compute, and which of them the collection ranks by."""

from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from app.errors import Invalid
from app.services.extraction import feature_errors
from app.services.space import Space
from app.settings import Settings
from app.store import images, revisions, values
from app.store.database import Database
from app.store.revisions import Head
from app.store.tables import now
from features.descriptor import Descriptor, Floats
from features.fingerprint import FINGERPRINT
from features.registry import CLASSICAL
from features.semantic import DEFAULT_MODEL, MODELS, Embedder


class FeatureSet:
    def __init__(self, model_cache: Path, classical: Sequence[Descriptor] = CLASSICAL) -> None:
        self._classical = tuple(classical)
        self._space = cache(Space)
        self._embedder = cache(lambda model, folder: Embedder(model, model_cache, folder and Path(folder)))

    def embedder(self, head: Head) -> Embedder | None:
        return self._embedder(head.model, head.model_folder) if head.model in MODELS else None

    def wanted(self, head: Head) -> list[Descriptor]:
        """What a new image gets."""
        return [descriptor for descriptor in self._known(head) if descriptor.key in head.wanted]

    def space(self, head: Head) -> Space:
        return self._space(
            tuple(d for d in self._known(head) if d.key in head.active and d is not FINGERPRINT)
        )

    def declare(self, database: Database, settings: Settings) -> None:
        """Record what this process wants. A new feature joins the ranking only once it has been filled in."""
        with database.reading() as db:
            head = revisions.head(db)
        chosen = with_chosen_model(head, settings)
        if chosen != head and (embedder := self.embedder(chosen)):
            with feature_errors():
                embedder.load()  # a model that cannot be had must not be recorded
        wanted = [descriptor.key for descriptor in self._known(chosen)]
        if chosen == head and wanted == head.wanted:
            return
        with database.writing() as db:
            head = revisions.advance(db)
            active = [key for key in wanted if key in head.active] if images.exist(db) else wanted
            revisions.amend(
                db, wanted=wanted, active=active, model=chosen.model, model_folder=chosen.model_folder
            )
            values.retry_failures(db, now())

    def _known(self, head: Head) -> list[Descriptor]:
        embedder = self.embedder(head)
        return [*self._classical, *([embedder.descriptor] if embedder else []), FINGERPRINT]


def stored_values(
    db: Connection, ids: Sequence[int], descriptors: Collection[Descriptor]
) -> dict[str, Floats]:
    """By feature name, a row for each of the distinct ids. What an image lacks is NaN."""
    by_key = values.read(db, ids, {descriptor.key: descriptor.size for descriptor in descriptors})
    return {descriptor.name: by_key[descriptor.key] for descriptor in descriptors}


def values_of(db: Connection, image_id: int, descriptors: Collection[Descriptor]) -> dict[str, Floats]:
    """By feature key, those that one image has."""
    stored = stored_values(db, [image_id], descriptors)
    return {d.key: stored[d.name][0] for d in descriptors if not np.isnan(stored[d.name][0, 0])}


def with_chosen_model(head: Head, settings: Settings) -> Head:
    """The model that the settings ask for, or else the one that the collection remembers."""
    if settings.semantic is False or not (settings.semantic or head.model):
        return head._replace(model=None, model_folder=None)
    model = settings.model or head.model or DEFAULT_MODEL
    if model not in MODELS:
        raise Invalid(f"The model {model!r} is not known. Choose from {', '.join(MODELS)}.")
    remembered = head.model_folder if model == head.model else None
    folder = str(settings.model_folder.resolve()) if settings.model_folder else remembered
    return head._replace(model=model, model_folder=folder)
