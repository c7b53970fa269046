"""The features that this install has the code for, and the models that it has loaded."""

import threading
from collections.abc import Sequence
from pathlib import Path

from features.descriptor import Feature
from features.semantic import Embedder


class Installed:
    def __init__(self, features: Sequence[Feature], model_cache: Path) -> None:
        self.features = tuple(features)
        self._model_cache = model_cache
        self._embedders: dict[tuple[str, str | None], Embedder] = {}
        self._lock = threading.Lock()

    def embedder(self, model: str, folder: str | None) -> Embedder:
        """The process's one copy of a model, which loads when it is first used."""
        with self._lock:
            if (model, folder) not in self._embedders:
                files = Path(folder) if folder else None
                self._embedders[model, folder] = Embedder(model, self._model_cache, files)
            return self._embedders[model, folder]
