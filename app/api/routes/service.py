"""Routes about the service itself."""

from fastapi import Response
from typing_extensions import TypedDict

from app.api.dependencies import Context
from app.api.replies import json_reply
from app.api.routing import new_router
from app.services.maintenance.status import Status, status

router = new_router("service")


class Rights(TypedDict):
    read_only: bool


@router.get("/status", response_model=Status)
def get_status(context: Context) -> Response:
    """The progress and the failures of imports and backfills."""
    with context.view() as view:
        return json_reply(status(view))


@router.get("/access", response_model=Rights)
async def get_access(context: Context) -> Response:
    """What the caller's key may do."""
    return json_reply(Rights(read_only=context.read_only))
