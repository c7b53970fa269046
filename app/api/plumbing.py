"""An application with all that its routes stand on: access, limits, errors, the page and the schema."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from anyio import to_thread
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi_offline import FastAPIOffline
from starlette.middleware.cors import CORSMiddleware
from starlette.staticfiles import StaticFiles

from app.api.access import Access
from app.api.capacity import Places
from app.api.connections import ReportAnswers
from app.api.gate import METHODS, Gate
from app.api.openapi import complete_schema
from app.api.prefix import UnderPrefix
from app.api.problems import answer_errors
from app.api.uploads import Uploads
from app.settings import Settings

WEB = Path(__file__).parent.parent / "web"
READING_THREADS = 12

Lifespan = Callable[[FastAPI], AbstractAsyncContextManager[None]]


def new_app(settings: Settings, lifespan: Lifespan, upload_threads: int) -> FastAPI:
    """The caller includes its routers afterwards."""

    @asynccontextmanager
    async def with_threads(app: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = READING_THREADS
        async with lifespan(app):
            yield

    app = FastAPIOffline(
        title="Lookalike",
        summary="Image retrieval that learns what you mean and shows why.",
        version=version("lookalike"),
        redoc_url=None,
        lifespan=with_threads,
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.access = Access(settings)
    app.state.places = Places(settings.max_requests)
    app.state.uploads = Uploads(upload_threads, app.state.places)
    _add_page(app, settings.root_path)
    _add_middleware(app, settings)
    complete_schema(app)
    answer_errors(app)
    return app


def _add_page(app: FastAPI, prefix: str) -> None:
    html = (WEB / "index.html").read_text().replace('"/web/', f'"{prefix}/web/')

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(html)

    app.mount("/web", StaticFiles(directory=WEB))


def _add_middleware(app: FastAPI, settings: Settings) -> None:
    """A request meets the last of them first."""
    app.add_middleware(Gate, app.state.access, settings.max_requests)
    if settings.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.origins,
            allow_methods=METHODS,
            allow_headers=["authorization", "x-request-id"],
            expose_headers=["retry-after", "x-request-id"],
        )
    if settings.root_path:
        app.add_middleware(UnderPrefix, settings.root_path, app.routes)
    app.add_middleware(ReportAnswers)
