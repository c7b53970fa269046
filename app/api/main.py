"""The application: the routes round one open collection."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from anyio import CapacityLimiter
from fastapi import FastAPI

from app.api.plumbing import new_app
from app.api.routes import classifiers, images, ingest, search, service
from app.services.classify import Classifiers
from app.services.collection import Collection
from app.services.upkeep import upkeep


def create_app(collection: Collection, folder: Path | None = None) -> FastAPI:
    """`folder` is added in place, in the background."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with collection, upkeep(collection, folder):
            yield

    app = new_app(collection.settings, lifespan, collection.extractor.feeders)
    app.state.collection = collection
    app.state.classifiers = Classifiers(collection)
    app.state.watch_threads = CapacityLimiter(2)
    for routes in (search, ingest, images, classifiers, service):
        app.include_router(routes.router)
    return app
