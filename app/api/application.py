"""The application: the routes round one open collection."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI

from app.api.health import add_probes
from app.api.plumbing import new_app
from app.api.rehearsal import rehearse
from app.api.routes import (
    classifiers,
    duplicates,
    features,
    folders,
    images,
    ingest,
    listing,
    matches,
    pictures,
    search,
    service,
    sessions,
    tags,
)
from app.runtime import Runtime
from app.services.collection import Collection
from app.services.learning.classifying import Fits
from app.services.maintenance.background import background_work
from app.settings import Settings

ROUTES = (
    search,
    sessions,
    matches,
    ingest,
    listing,
    images,
    pictures,
    duplicates,
    tags,
    folders,
    features,
    classifiers,
    service,
)


def create_app(
    settings: Settings,
    collection: Collection,
    runtime: Runtime,
    served: Sequence[Path] = (),
    *,
    rehearsed: bool = False,
) -> FastAPI:
    """The application closes the collection and the runtime when it stops. `served` folders are added in place."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with runtime, collection:
            if rehearsed:
                await rehearse(app, collection)
            with background_work(collection, runtime, served):
                yield

    app = new_app(settings, lifespan, runtime.extractor.feeders)
    app.state.collection = collection
    app.state.runtime = runtime
    app.state.fits = Fits()
    for routes in ROUTES:
        app.include_router(routes.router)
    add_probes(app, is_ready=collection.head)
    return app
