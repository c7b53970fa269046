"""The collection's features, as far as this process has the code for them."""

from collections.abc import Mapping

from sqlalchemy import Connection

from app.runtime.installed import Installed
from app.services.catalogue import own
from app.services.catalogue.space import Space
from app.store import catalogue as stored
from app.store.catalogue import Entry
from app.store.revisions import Head
from features.descriptor import Descriptor, Feature
from features.semantic import MODELS, Embedder

SEMANTIC = "semantic"
RANKED_KINDS = ("vector", "supplied")


class Catalogue:
    """It never changes. A change to the stored catalogue gives a new one."""

    def __init__(self, entries: Mapping[str, Entry], installed: Installed) -> None:
        self.entries = entries
        self.embedder = _embedder(entries.get(SEMANTIC), installed)

        supplied = [own.supplied_descriptor(entries[name]) for name in self.supplied_names()]
        self.plugin_faults = [*installed.plugin_faults, *_clashes(installed, self.supplied_names())]
        available = [*installed.features, *([self.embedder.descriptor] if self.embedder else []), *supplied]
        self.features = {feature.name: feature for feature in available if self._lists(feature)}
        """Those that this process has in the collection's version. Another process may have the rest."""
        self.computed = [feature for feature in self.features.values() if feature.kind != "supplied"]
        """Those that this process extracts from a new picture."""

        ranked = tuple(
            feature
            for feature in self.features.values()
            if isinstance(feature, Descriptor)
            and feature.kind in RANKED_KINDS
            and self.is_ready(feature.name)
        )
        calibrations = {
            each.name: own.calibration_in(entries[each.name], each) for each in ranked if own.is_own(each)
        }
        self.space = Space(ranked, calibrations)

    @property
    def model(self) -> str | None:
        entry = self.entries.get(SEMANTIC)
        return entry.options["model"] if entry else None

    def is_ready(self, name: str) -> bool:
        """Whether this process has the feature, and it has been attempted on every image."""
        return name in self.features and self.entries[name].state == "ready"

    def supplied_names(self) -> list[str]:
        """The features whose values callers supply, and which nothing can compute again."""
        return [name for name, entry in self.entries.items() if entry.kind == "supplied"]

    def _lists(self, feature: Feature) -> bool:
        entry = self.entries.get(feature.name)
        return entry is not None and entry.version == feature.version


class LiveCatalogue:
    """Keeps the catalogue in memory, and reads it again when any process has changed it."""

    def __init__(self, installed: Installed) -> None:
        self._installed = installed
        self._latest: tuple[str, Catalogue] | None = None

    def at(self, db: Connection, head: Head) -> Catalogue:
        latest = self._latest
        if latest is None or latest[0] != head.catalogue_token:
            latest = self._latest = head.catalogue_token, Catalogue(stored.entries(db), self._installed)
        return latest[1]


def _clashes(installed: Installed, supplied_names: list[str]) -> list[str]:
    return [
        f"The plug-in feature {feature.name!r} is not used, since a supplied feature has its name. Rename one of them."
        for feature in installed.features
        if feature.name in supplied_names
    ]


def _embedder(entry: Entry | None, installed: Installed) -> Embedder | None:
    if entry is None or entry.options["model"] not in MODELS:
        return None
    return installed.embedder(entry.options["model"], entry.options["folder"])
