"""Getting a collection and a process ready for work."""

import io

import numpy as np
from PIL import Image

from app.runtime.extraction import Extractor
from app.runtime.installed import Installed
from app.services.catalogue.declaring import declare_features, declare_model
from app.services.collection import Collection
from app.services.search.matches import compile_matching
from app.settings import Settings
from app.store.database import Database
from retrieval.filters.values import compile_filters
from retrieval.scan.index import compile_scan


def declare(database: Database, installed: Installed, settings: Settings, *, serving: bool = False) -> None:
    """Enter in the catalogue what this process has, and the model that its settings ask for."""
    declare_model(database, installed, settings)
    declare_features(database, installed, may_roll_back=serving)


def warm_up(collection: Collection, extractor: Extractor) -> None:
    """Load the indexes, the model and the compiled code, so that the first request is as quick as any."""
    # The noise is as wide as a camera's photo, since those are decoded in their own way.
    noise = np.random.default_rng(0).integers(256, size=(256, 3072, 3), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(noise).save(file, "JPEG")
    extractor.describe(file.getvalue(), collection.catalogue().computed)
    compile_scan()
    compile_filters()
    compile_matching()
    collection.maintain_indexes()
