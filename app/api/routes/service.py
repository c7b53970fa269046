"""Routes about the service itself."""

from anyio import to_thread
from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from app import metrics
from app.api import schemas
from app.api.replies import json_reply
from app.api.routing import TheCollection, new_router
from app.services.status import Status, status

router = new_router("service")


@router.get("/features", response_model=schemas.Features)
def list_features(collection: TheCollection) -> Response:
    """The features that rankings use."""
    with collection.view() as view:
        space = view.space
    features: list[schemas.Feature] = [
        {
            "name": descriptor.name,
            "version": descriptor.version,
            "label": descriptor.label,
            "components": list(descriptor.components),
            "default_weight": weight,
            "has_overlay": descriptor.overlay is not None,
        }
        for descriptor, weight in zip(space.descriptors.values(), space.default_weights.tolist(), strict=True)
    ]
    return json_reply(schemas.Features(features=features, metric_version=space.version))


@router.get("/status", response_model=Status)
def get_status(collection: TheCollection) -> Response:
    """The progress and the failures of imports and backfills."""
    return json_reply(status(collection))


@router.get("/access", response_model=schemas.Rights)
async def get_access(request: Request) -> Response:
    """What the caller's key may do."""
    return json_reply(schemas.Rights(read_only=request.state.role != "owner"))


@router.get("/health", response_model=schemas.Health)
async def get_health(request: Request, collection: TheCollection) -> Response:
    """200 while queries can be served."""
    await to_thread.run_sync(collection.head, limiter=request.app.state.watch_threads)
    return json_reply(schemas.Health(status="ok", version=request.app.version))


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(request: Request) -> Response:
    """For Prometheus."""
    text = await to_thread.run_sync(metrics.exposition, limiter=request.app.state.watch_threads)
    return Response(text, media_type=CONTENT_TYPE_LATEST)
