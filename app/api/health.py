"""The routes that monitors call. They have threads of their own, so that they answer under any load."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fastapi import FastAPI, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from app import limits, metrics
from app.api import schemas
from app.api.routing import new_router
from app.errors import Unavailable


def add_probes(app: FastAPI, is_ready: Callable[[], object]) -> None:
    """Add /health and /metrics. `is_ready` raises a Problem, or never returns, when queries cannot be served."""
    router = new_router("service")
    health_threads = ThreadPoolExecutor(2, "health")
    metrics_thread = ThreadPoolExecutor(1, "metrics")

    @router.get("/health")
    async def get_health() -> schemas.Health:
        """200 while queries can be served."""
        try:
            async with asyncio.timeout(limits.HEALTH_SECONDS):
                await asyncio.wrap_future(health_threads.submit(is_ready))
        except TimeoutError:
            raise Unavailable(
                f"The database did not answer within {limits.HEALTH_SECONDS} seconds. Check that it is running."
            ) from None
        return schemas.Health(status="ok", version=app.version)

    @router.get("/metrics", response_class=PlainTextResponse)
    async def get_metrics() -> Response:
        """For Prometheus."""
        text = await asyncio.wrap_future(metrics_thread.submit(metrics.exposition))
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    app.include_router(router)
