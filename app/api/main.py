"""The application: routes, the page and middleware round one open collection."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi_offline import FastAPIOffline
from pydantic import TypeAdapter
from starlette.middleware.cors import CORSMiddleware
from starlette.staticfiles import StaticFiles

from app.api.access import Access
from app.api.gate import METHODS, Gate
from app.api.problems import answer_errors
from app.api.routes import classifiers, images, ingest, search, service
from app.api.schemas import ProblemOut
from app.api.uploads import Uploads
from app.services.classify import Classifiers
from app.services.collection import Collection
from app.services.upkeep import upkeep

WEB = Path(__file__).parent.parent / "web"
REQUEST_THREADS = 12


def create_app(collection: Collection, folder: Path | None = None) -> FastAPI:
    """`folder` is added in place, in the background."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = REQUEST_THREADS
        with collection, upkeep(collection, folder):
            yield

    app = FastAPIOffline(
        title="Lookalike",
        summary="Image retrieval that learns what you mean and shows why.",
        version=version("lookalike"),
        redoc_url=None,
        lifespan=lifespan,
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None},
    )
    settings = collection.settings
    app.state.collection = collection
    app.state.classifiers = Classifiers(collection)
    app.state.access = Access(settings)
    app.state.uploads = Uploads(collection.extractor.feeders, places=max(1, settings.max_requests // 2))
    app.state.watch_threads = CapacityLimiter(2)  # so that /health answers however busy the others are

    for routes in (search, ingest, images, classifiers, service):
        app.include_router(routes.router)
    app.add_api_route("/", _page, include_in_schema=False)
    app.mount("/web", StaticFiles(directory=WEB))
    _complete_schema(app)
    answer_errors(app)
    app.add_middleware(Gate, app.state.access, settings.max_requests)
    if settings.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.origins,
            allow_methods=METHODS,
            allow_headers=["authorization", "x-request-id"],
            expose_headers=["retry-after", "x-request-id"],
        )
    return app


async def _page() -> FileResponse:
    return FileResponse(WEB / "index.html")


def _complete_schema(app: FastAPI) -> None:
    """Add what middleware does, which FastAPI cannot see."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        schema = generate()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        schema["components"]["schemas"]["ProblemOut"] = TypeAdapter(ProblemOut).json_schema()
        schema["security"] = [{"key": []}, {}]
        return schema

    app.openapi = openapi  # type: ignore[method-assign]
