"""The schema, in a module for each topic. A change here needs a migration."""

from app.store.tables import (
    classifiers,
    collection,
    duplicates,
    features,
    feeds,
    files,
    folders,
    images,
    sessions,
    tags,
)
from app.store.tables.columns import schema

__all__ = [
    "classifiers",
    "collection",
    "duplicates",
    "features",
    "feeds",
    "files",
    "folders",
    "images",
    "schema",
    "sessions",
    "tags",
]
