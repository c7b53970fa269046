"""An application with all that its routes stand on: access, limits, errors, the page and the schema."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from anyio import to_thread
from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi_offline import FastAPIOffline
from pydantic import TypeAdapter
from starlette.middleware.cors import CORSMiddleware
from starlette.staticfiles import StaticFiles

from app.api.access import Access
from app.api.gate import METHODS, Gate
from app.api.problems import answer_errors
from app.api.schemas import ProblemOut
from app.api.uploads import Uploads
from app.settings import Settings

WEB = Path(__file__).parent.parent / "web"
REQUEST_THREADS = 12

Lifespan = Callable[[FastAPI], AbstractAsyncContextManager[None]]


def new_app(settings: Settings, lifespan: Lifespan, upload_threads: int) -> FastAPI:
    """The caller includes its routers afterwards."""

    @asynccontextmanager
    async def with_threads(app: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = REQUEST_THREADS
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
    app.state.uploads = Uploads(upload_threads, places=max(1, settings.max_requests // 2))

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
