"""What one process owns, whichever collection it works on: its pool, its memory budget, its models, its jobs."""

from collections.abc import Sequence
from typing import Self

from app.runtime.extraction import Extractor
from app.runtime.installed import Installed
from app.runtime.jobs import Jobs, Watcher
from app.settings import Settings
from features.descriptor import Feature
from features.registry import BUILT_IN


class Runtime:
    def __init__(
        self, settings: Settings, watchers: Sequence[Watcher] = (), features: Sequence[Feature] = BUILT_IN
    ) -> None:
        self.memory_budget = settings.memory_budget_mb << 20
        self.extractor = Extractor.local(self.memory_budget)
        self.installed = Installed(features, settings.cache, settings.model_folder)
        self.jobs = Jobs(watchers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.extractor.close()
