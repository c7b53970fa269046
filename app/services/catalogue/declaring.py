"""Entering this install's features, and the chosen model, in the catalogue."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from app.errors import Invalid
from app.runtime.extraction import feature_errors
from app.runtime.installed import Installed
from app.services.catalogue.catalogue import SEMANTIC
from app.settings import Settings
from app.store import catalogue, gaps, revisions
from app.store.catalogue import Entry
from app.store.database import Database
from features.descriptor import Feature
from features.semantic import DEFAULT_MODEL, MODELS, Embedder


def declare_features(database: Database, installed: Installed, *, may_roll_back: bool = False) -> None:
    """Add the features that the collection lacks, and move to new versions. No feature is ever dropped.

    A version that the collection has left behind comes back only with `may_roll_back`. So a command from an
    old install cannot undo an upgrade, while a server that was deliberately downgraded can.
    """

    def undeclared(db: Connection) -> list[Feature]:
        entries = catalogue.entries(db)
        return [
            feature
            for feature in installed.features
            if _supersedes(feature, entries.get(feature.name), may_roll_back)
        ]

    with database.reading() as db:
        if not undeclared(db):
            return
    with database.writing() as db:
        revision = revisions.advance(db).revision
        for feature in undeclared(db):
            _enter(db, feature, {}, revision)


def declare_model(database: Database, installed: Installed, settings: Settings) -> None:
    """Turn the semantic feature on or off, or change its model, as the settings ask."""
    with database.reading() as db:
        entries = catalogue.entries(db)
    use_model(database, chosen_embedder(entries, installed, settings))


def use_model(database: Database, embedder: Embedder | None) -> None:
    with database.reading() as db:
        entry = catalogue.entries(db).get(SEMANTIC)
    in_use = entry and (entry.version, entry.options)
    if in_use == (embedder and (embedder.descriptor.version, _options(embedder))):
        return
    if embedder:
        with feature_errors():
            embedder.load()  # A model that cannot be had must not be recorded.
    with database.writing() as db:
        enter_model(db, embedder, revisions.advance(db).revision)


def enter_model(db: Connection, embedder: Embedder | None, revision: int) -> None:
    """The caller holds the revision lock."""
    if embedder:
        _enter(db, embedder.descriptor, _options(embedder), revision)
    else:
        catalogue.remove(db, SEMANTIC)


def _options(embedder: Embedder) -> dict[str, Any]:
    return {"model": embedder.model.repository, "folder": embedder.folder and str(embedder.folder)}


def chosen_embedder(
    entries: Mapping[str, Entry], installed: Installed, settings: Settings
) -> Embedder | None:
    """The model that the settings ask for, or else the one that the collection remembers."""
    remembered = entries[SEMANTIC].options if SEMANTIC in entries else {}
    is_wanted = bool(remembered) if settings.semantic is None else settings.semantic
    if not is_wanted:
        return None
    model = settings.model or remembered.get("model") or DEFAULT_MODEL
    if model not in MODELS:
        raise Invalid(f"The model {model!r} is not known. Choose from {', '.join(MODELS)}.")
    if settings.model_folder:
        return installed.embedder(model, str(settings.model_folder.resolve()))
    return installed.embedder(model, remembered["folder"] if model == remembered.get("model") else None)


def _supersedes(feature: Feature, entry: Entry | None, may_roll_back: bool) -> bool:
    if entry is None:
        return True
    if entry.version == feature.version or entry.kind == "supplied":
        return False
    return may_roll_back or feature.version not in entry.former_versions


def _enter(db: Connection, feature: Feature, options: dict[str, Any], revision: int) -> None:
    """List the feature, and queue it for every image that lacks it."""
    before = catalogue.entries(db).get(feature.name)
    versions = {*before.former_versions, before.version} if before else set()
    has_gaps = gaps.open_for_feature(db, feature.name, feature.version)
    entry = Entry(
        name=feature.name,
        version=feature.version,
        kind=feature.kind,
        state="filling" if has_gaps else "ready",
        options=options,
        former_versions=sorted(versions - {feature.version}),
        revision=revision,
    )
    catalogue.put(db, entry)
