"""The features that this install has the code for, and the models that it has loaded."""

import threading
from collections.abc import Sequence
from pathlib import Path

from features.descriptor import Feature
from features.names import reserved_names
from features.plugins import find_plugins
from features.semantic import Embedder, Model
from features.semantic.cache import copies


class Installed:
    def __init__(
        self, features: Sequence[Feature], model_cache: Path, model_folder: Path | None = None
    ) -> None:
        plugins, self.plugin_faults = find_plugins(reserved=reserved_names(features))
        self.features = (*features, *plugins)
        self._model_cache = model_cache
        self._model_folder = model_folder
        self._embedders: dict[tuple[str, str | None], Embedder] = {}
        self._lock = threading.Lock()

    def has_converted(self, model: Model) -> bool:
        return bool(copies(self._model_cache / "models", f"{model.version}-image"))

    def wanted_embedder(self, model: str) -> Embedder:
        """For a model that a request asks for. Its files come from this process's model folder, if it has one."""
        return self.embedder(model, str(self._model_folder.resolve()) if self._model_folder else None)

    def embedder(self, model: str, folder: str | None) -> Embedder:
        """The process's one copy of a model, which loads when it is first used."""
        with self._lock:
            if (model, folder) not in self._embedders:
                files = Path(folder) if folder else None
                self._embedders[model, folder] = Embedder(model, self._model_cache, files)
            return self._embedders[model, folder]
