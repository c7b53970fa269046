"""Getting a collection ready for work."""

from app.runtime.installed import Installed
from app.services.catalogue.declaring import declare_features, declare_model
from app.settings import Settings
from app.store.database import Database


def declare(database: Database, installed: Installed, settings: Settings, *, serving: bool = False) -> None:
    """Enter in the catalogue what this process has, and the model that its settings ask for."""
    declare_model(database, installed, settings)
    declare_features(database, installed, may_roll_back=serving)
