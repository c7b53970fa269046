"""Routes for the folders that were added in place."""

from fastapi import Response
from typing_extensions import TypedDict

from app.api.access import OWNER_ONLY
from app.api.dependencies import Context
from app.api.replies import json_reply
from app.api.routing import new_router
from app.services.ingest import folders
from app.services.ingest.folders import FolderReport
from app.services.inputs import ImageId

router = new_router("folders")
SCAN_WAIT_SECONDS = 20


class Folders(TypedDict):
    folders: list[FolderReport]


@router.get("/folders", response_model=Folders, dependencies=OWNER_ONLY)
def list_folders(context: Context) -> Response:
    """Each folder that was added in place, with its counts, its exclusions and its last scan."""
    with context.database.reading() as db:
        return json_reply(Folders(folders=folders.list_folders(db)))


@router.post(
    "/folders/{id}/scan",
    response_model=FolderReport,
    responses={
        202: {"model": FolderReport, "description": "The scan has not ended yet. GET /status follows it."}
    },
    dependencies=OWNER_ONLY,
)
def scan_folder(id: ImageId, context: Context) -> Response:
    """Scan the folder now, and wait a while for the scan to end."""
    report, is_done = folders.scan_now(context.database, id, SCAN_WAIT_SECONDS)
    return json_reply(report, 200 if is_done else 202)
